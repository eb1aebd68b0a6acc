// What a session needs from its user: an approval, a higher cap, a way past an error, or a way to go on.

import { call, go } from "./api.js";
import { diffView } from "./diff.js";
import { action, button, confirmation, copy, h, refill, statusBadge } from "./dom.js";
import { dollars, visible } from "./format.js";
import { icon } from "./icons.js";
import { switchModel } from "./picker.js";

const ARMING_MS = 400; // A click that was meant for the last question must not answer the next.
const FOLD_FAILED = "The fold could not be made. If you fold again and that fails, it ends with the last reply.";
const DELIVERIES = {
  delivered: "Claude has this fold.",
  "on-its-way": "This fold is on its way to Claude.",
  "on-resume": "Claude will get this fold when you resume its conversation.",
  unreachable: "Claude cannot be reached. Copy the fold, and paste it there.",
  "not-sent": "This fold was not sent to a conversation.",
};
const PERMISSIONS = {
  edit: ["Change this file?", "edits"],
  bash: ["Run this command?", "commands"],
  fetch: ["Fetch this page?", "fetches"],
  outside: ["Go outside the project?"],
  subagent: ["Start this subagent?"],
};

export function showRequests(element, state, states, fold) {
  const open = [...states.values()].flatMap((asker) => asker.questions.map((question) => ({ asker, ...question })));
  if (open.length && !state.ending) {
    refill(element, [open[0].asker.id, open[0].question], () => approval(open[0], state));
    element.querySelector(".count").textContent = open.length > 1 ? `1 of ${open.length}` : "";
  } else {
    const { status, ending, folding, foldFailed, paused, maxCost, model, delivery } = state;
    const key = [status, ending, folding, foldFailed, paused, maxCost, model, delivery, state.fold?.text];
    refill(element, key, () => waiting(state, fold));
  }
}

function waiting(state, fold) {
  if (state.status !== "running") return ended(state);
  if (state.ending) return ending(state);
  return { cap, error }[state.paused]?.(state, fold);
}

function ended(state) {
  const mustCopy = ["unreachable", "not-sent"].includes(state.delivery);
  return h(
    ".ended",
    statusBadge(state.status),
    h("span", { role: "status" }, DELIVERIES[state.delivery]),
    h(
      ".buttons",
      mustCopy && button("", "Copy the fold", ({ target }) => copy(state.fold.text, target)),
      goingOn(state),
    ),
  );
}

function ending(state) {
  const canSwitch = state.folding && state.engine === "builtin" && state.role !== "council";
  return h(
    ".ended",
    h("span.spinner"),
    h("span", { role: "status" }, state.folding ? "Summing up…" : "Ending…"),
    h(
      ".buttons",
      state.folding && state.stoppable && button("", "Stop", () => call("stop", { session: state.id })),
      canSwitch && button("", "Fold with another model", () => switchModel(state)),
    ),
  );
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

function cap({ id, maxCost, cost }, fold) {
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
      button("", "Fold now", fold),
    ),
  );
}

function error(state) {
  return h(
    ".ended",
    h("span", { role: "alert" }, state.foldFailed ? FOLD_FAILED : "The last request failed."),
    h(
      ".buttons",
      button("", "Switch model", () => switchModel(state)),
      button(".primary", "Retry", () => call("retry", { session: state.id })),
    ),
  );
}

/** The two ways in which an ended session goes on. */
export function goingOn({ id, isolated }, style = "") {
  const resume = async () => go({ session: await call("resume", { session: id }), run: Date.now() });
  return h(
    ".buttons",
    button(style, "Continue…", () => (isolated ? askAboutCopy(id) : askToContinue(id)), {
      title: "Start a new session with this one as its background",
    }),
    button(style || ".primary", "Resume", resume, { title: "Go on with this session" }),
  );
}

async function askAboutCopy(session) {
  if (!(await call("changes", { session })).canApply) return askToContinue(session);
  const applyFirst = async () => {
    const { text, clashed } = await call("apply", { session });
    if (clashed) throw new Error(text);
    askToContinue(session);
  };
  const words = h("p", "They are only in its private copy. A new session starts from the project, without them.");
  const without = { "Leave them": () => askToContinue(session) };
  confirmation("Apply this session's changes first?", words, "Apply them", applyFirst, without);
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
