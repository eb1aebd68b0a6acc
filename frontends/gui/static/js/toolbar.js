// The session at a glance, and what can be done to all of it.

import { addressOf, call } from "./api.js";
import { action, button, confirmation, copy, dialog, facts, fill, h, iconButton, refill, toast } from "./dom.js";
import { costOf, counted, dollars, duration, secondsSince, shortModel, tokensOf } from "./format.js";
import { icon } from "./icons.js";
import { switchModel } from "./picker.js";

const IDLE_TICK_SECONDS = 5; // Each tick redraws the window.
const FOLD_KEYS = `${navigator.platform.startsWith("Mac") ? "Cmd" : "Ctrl"}+Shift+F`;

export function toolbarView(session, about, signal, onFold) {
  let state;
  const up = h("a.icon-button");
  const modelName = h("span");
  const model = button(".quiet.model", [modelName, icon("down")], () => switchModel(state));
  const thinking = h(
    "select.quiet",
    { "aria-label": "Thinking level", title: "Thinking level", onchange: setThinking },
    about.thinkingLevels.map((level) => h("option", { value: level }, level)),
  );
  const askToAbort = () =>
    confirmation("Abort this session?", h("p", "It stops now, with no summing up. It can be resumed."), "Abort", () =>
      call("abort", { session }),
    );
  const abort = iconButton("abort", "Abort", askToAbort);
  const fold = button(".primary", [icon("fold"), "Fold"], onFold, {
    title: `Sum up, and hand the result to Claude (${FOLD_KEYS})`,
    "aria-keyshortcuts": "Control+Shift+F Meta+Shift+F",
  });
  const [agent, timer, spent, age, alarm] = [
    h("span.agent"),
    h("span", { title: "Time" }),
    h("span"),
    h("span"),
    h("span"),
  ];
  const catchUp = iconButton("refresh", "Catch up with the main conversation", async () =>
    toast(await call("refresh", { session })),
  );
  const context = h("span.context", age, catchUp);
  const bar = h(".bar", up, model, h("label.thinking", icon("thought"), thinking), h(".spacer"), abort, fold);
  const id = button(".quiet.small.id", session, ({ target }) => copy(session, target), {
    title: "Copy this session's id",
  });
  const source = h("span");
  const meta = h(".meta", agent, id, source, timer, spent, context, alarm);

  function setThinking() {
    action(() =>
      call("switch", { session, thinking: thinking.value }).catch((error) => {
        thinking.value = state.thinking;
        throw error;
      }),
    )();
  }

  function tick() {
    if (!state) return;
    const write = (element, text) => element.textContent !== text && (element.textContent = text);
    write(timer, duration(secondsSince(state.resumedAt ?? state.createdAt, state.completedAt)));
    if (!state.context) return;
    const { at, turns, warning, staleAfterMinutes } = state.context;
    const seconds = secondsSince(at, state.completedAt);
    write(
      age,
      `context ${seconds < 60 ? "<1m" : duration(seconds)} old${turns ? `, ${counted(turns, "turn")} behind` : ""}`,
    );
    context.classList.toggle("warning", warning || seconds > staleAfterMinutes * 60);
  }

  function show(latest, states) {
    state = latest;
    const steerable = state.status === "running" && !state.ending;
    const [label, name, where] = state.parentId
      ? ["Back to the parent session", "back", { session: state.parentId }]
      : ["All sessions", "list", { view: "sessions" }];
    Object.assign(fill(up, icon(name)), { href: addressOf(where), title: label }).setAttribute("aria-label", label);
    modelName.textContent =
      state.role === "council" ? `Council of ${state.model.split(", ").length}` : shortModel(state.model);
    model.title = state.model;
    model.setAttribute("aria-label", `Model: ${modelName.textContent}`);
    model.disabled = thinking.disabled = !steerable || state.role === "council";
    thinking.value = state.thinking;
    fold.hidden = abort.hidden = state.status !== "running";
    fold.disabled = catchUp.hidden = !steerable;
    agent.textContent = state.agent + (state.mode === "headless" ? ", headless" : "");
    source.hidden = !state.continuesFrom;
    refill(source, state.continuesFrom ?? null, () => state.continuesFrom && linkToSource(state.continuesFrom));
    spent.textContent = `${tokensOf(state)} · ${costOf(state)}`;
    const cap = state.onPlan && !state.cost ? "" : `; the cap is ${dollars(state.maxCost)}`;
    spent.title = `${state.usage.inputTokens.toLocaleString()} in, ${state.usage.outputTokens.toLocaleString()} out${cap}`;
    context.hidden = !state.context;
    const conflicts = [...states.values()].flatMap((each) => each.conflicts);
    alarm.hidden = !conflicts.length;
    refill(alarm, conflicts, () =>
      button(".small.conflicts", [icon("warning"), counted(conflicts.length, "conflict")], () =>
        showConflicts(conflicts),
      ),
    );
    tick();
  }

  let seconds = 0;
  const ticking = setInterval(() => (++seconds % IDLE_TICK_SECONDS === 0 || state?.busy) && tick(), 1000);
  signal.addEventListener("abort", () => clearInterval(ticking));
  const onkeydown = (event) => {
    if (!(event.metaKey || event.ctrlKey) || !event.shiftKey || event.key.toLowerCase() !== "f") return;
    event.preventDefault();
    fold.click();
  };
  addEventListener("keydown", onkeydown, { signal });
  return { bar, meta, show };
}

const linkToSource = (session) => h("a", { href: addressOf({ session }) }, `continues ${session}`);

function showConflicts(conflicts) {
  const rows = conflicts.map(({ path, what, who }) => [path, what + (who ? ` (by ${who})` : "")]);
  dialog(
    "File conflicts",
    h(".content", h("p", "Someone else worked on these files too. The fold will say so."), facts(rows)),
  );
}
