// What a session needs from its user: an approval, a higher cap, a way past an error, or a way to go on.

import { call, go } from "./api.js";
import { diffView } from "./diff.js";
import { action, button, confirmation, h, refill, statusBadge } from "./dom.js";
import { dollars, visible } from "./format.js";
import { icon } from "./icons.js";
import { switchModel } from "./picker.js";

const ARMING_MS = 400; // A click that was meant for the last question must not answer the next.
const PERMISSIONS = {
  edit: ["Change this file?", "edits"],
  bash: ["Run this command?", "commands"],
  fetch: ["Fetch this page?", "fetches"],
  outside: ["Go outside the project?"],
  subagent: ["Start this subagent?"],
};

export function showRequests(element, state, states) {
  const open = [...states.values()].flatMap((asker) => asker.questions.map((question) => ({ asker, ...question })));
  if (open.length && !state.ending) {
    refill(element, [open[0].asker.id, open[0].question], () => approval(open[0], state));
    element.querySelector(".count").textContent = open.length > 1 ? `1 of ${open.length}` : "";
  } else refill(element, [state.status, state.ending, state.paused, state.maxCost], () => waiting(state));
}

function waiting(state) {
  if (state.status !== "running") return h(".ended", statusBadge(state.status), goingOn(state));
  if (state.ending) return h(".ended", { role: "status" }, h("span.spinner"), h("span", "Wrapping up…"));
  return { cap, error }[state.paused]?.(state);
}

const card = (name, title, ...content) =>
  h(
    "section.request.card",
    { role: "alert", "aria-label": title },
    h("header", icon(name), h("h2", title), h("span.count")),
    content,
  );

/** Blank space must not push the end of a command out of sight. */
const tight = (text) => text.replace(/\s{40,}|\n\s*\n\s*\n/g, (gap) => ` [${gap.length} blank characters]\n`);

function approval({ asker, question, permission, subject, diff, coversAll }, state) {
  const [title, plural] = PERMISSIONS[permission] ?? [`Allow ${permission}?`];
  const reason = h("input", { "aria-label": "Reason for denying", placeholder: "Why not? (optional)" });
  const answer = (decision) => () =>
    call("answer", { session: asker.id, question, decision, reason: decision === "deny" ? reason.value : "" });
  const covers = coversAll ? `Allows all ${plural} from now on, without asking` : "Allows exactly this from now on";
  const scope = asker.id === state.id ? "the session" : "this subagent";
  const allow = [
    button(".primary", "Allow once", answer("once"), { disabled: true }),
    button("", coversAll ? `Allow all ${plural} for ${scope}` : `Allow for ${scope}`, answer("session"), {
      title: covers,
      disabled: true,
    }),
  ];
  setTimeout(() => allow.forEach((choice) => (choice.disabled = false)), ARMING_MS);
  return card(
    "shield",
    title,
    asker.id !== state.id && h("p.remark.asker", `Asked by the subagent “${asker.briefing}”`),
    diff ? diffView({ path: subject, text: diff }) : h("pre.subject", { tabindex: 0 }, visible(tight(subject))),
    !diff && subject.includes("\n") && h("p.remark", `${subject.split("\n").length} lines in all`),
    h(
      ".choices",
      h(".buttons", allow),
      h("form.inline", { onsubmit: action(answer("deny")) }, reason, h("button", "Deny")),
    ),
  );
}

function cap({ id, maxCost, cost }) {
  const suggested = Math.ceil(Math.max(maxCost, cost ?? 0) * 2);
  const amount = h("input", { "aria-label": "New cap in dollars", inputmode: "decimal", value: suggested });
  return card(
    "warning",
    `Paused at the cost cap of ${dollars(maxCost)}`,
    h(
      "form.inline",
      { onsubmit: action(() => call("raise_cap", { session: id, dollars: amount.value })) },
      h("span", "New cap $"),
      amount,
      h("button.primary", "Raise the cap"),
      button("", "Fold now", () => call("fold", { session: id })),
    ),
  );
}

function error(state) {
  return h(
    ".ended",
    h("span", { role: "alert" }, "The last request failed."),
    h(
      ".buttons",
      button("", "Switch model", () => switchModel(state)),
      button(".primary", "Retry", () => call("retry", { session: state.id })),
    ),
  );
}

/** The two ways in which an ended session goes on. */
export function goingOn({ id }, style = "") {
  const resume = async () => go({ session: await call("resume", { session: id }), run: Date.now() });
  return h(
    ".buttons",
    button(style, "Continue…", () => askToContinue(id), {
      title: "Start a new session with this one as its background",
    }),
    button(style || ".primary", "Resume", resume, { title: "Go on with this session" }),
  );
}

function askToContinue(session) {
  const prompt = h("textarea", {
    rows: 4,
    "aria-label": "The new task",
    placeholder: "What should it do next?",
    required: true,
  });
  const words = h("p", "The new session gets this one as its background.");
  confirmation("Continue in a new session", [words, prompt], "Start", async () =>
    go({ session: await call("continue_from", { session, prompt: prompt.value }) }),
  );
  prompt.focus();
}
