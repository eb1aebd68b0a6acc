// One session: its toolbar, conversation, panels and composer.

import { composerView } from "./composer.js";
import { button, fill, h } from "./dom.js";
import { closeWindow } from "./draft.js";
import { shortModel } from "./format.js";
import { changesPanel, contextPanel } from "./panels.js";
import { showRequests } from "./approvals.js";
import { resultName, resultPanel, turnsToResult } from "./result.js";
import { stageView } from "./stage.js";
import { timelineView } from "./timeline.js";
import { toolbarView } from "./toolbar.js";

const CLOSING_SECONDS = 6;

export function sessionView(id, about, signal) {
  const states = new Map();
  const stage = stageView(id, states);
  const { conversations } = stage;
  const composer = composerView(id, about, signal, () => stage.own.toEnd());
  const toolbar = toolbarView(id, about, signal, composer.fold);
  const [requests, closing, past] = [h(".requests"), h("div"), h(".earlier-stage")];
  const closer = closerView(closing, signal);
  const timeline = timelineView(id, (earlier) => {
    fill(past, earlier);
    stage.element.hidden = Boolean(earlier);
  });
  const result = resultPanel(id, () => open("Chat"));
  const panels = { Result: result, Chat: null, Context: contextPanel(id), Changes: changesPanel(id), Timeline: timeline };
  const side = h("aside.panel", { hidden: true, tabindex: 0 });
  const changed = h("span.count");
  const tabs = Object.keys(panels).map((name) =>
    button(".tab", [name, name === "Changes" && changed], () => open(name)),
  );
  const element = h(
    ".session",
    { hidden: true, ondrop: (event) => composer.add(event.dataTransfer.files) },
    h("header.toolbar", toolbar.bar, h(".under", toolbar.meta, h("nav.tabs", { "aria-label": "Panels" }, tabs))),
    timeline.bar,
    h("main.split", stage.element, past, side, h(".dock", h(".column", closing, requests, composer.element))),
  );
  let opened = null;

  function open(name) {
    opened = panels[name];
    tabs.forEach((tab, index) => tab.setAttribute("aria-pressed", Object.keys(panels)[index] === name));
    fill(side, opened?.element).setAttribute("aria-label", name);
    side.hidden = !opened;
    element.classList.toggle("with-panel", Boolean(opened));
    opened?.show(states.get(id));
  }

  function hear(news) {
    const before = states.get(id);
    const moved = Object.entries(news).filter(([, { state }]) => state);
    for (const [session, { state }] of moved) states.set(session, state);
    if (moved.length) stage.showMembers();
    for (const [session, own] of Object.entries(news)) conversations.get(session)?.hear(own);
    if (moved.length) showState(states.get(id), before);
  }

  function showState(state, before) {
    element.hidden = false;
    fill(tabs[0], resultName(state)).hidden = !resultName(state);
    if (!opened && turnsToResult(state, before)) open("Result");
    document.title = `${shortModel(state.model)} · Sidecar`;
    changed.textContent = state.files.length || "";
    for (const conversation of conversations.values()) conversation.showChildren();
    toolbar.show(state, states);
    const answering = requests.contains(document.activeElement);
    showRequests(requests, state, states, composer.fold);
    composer.show(state);
    opened?.show(state);
    if (before?.status !== state.status || (answering && !requests.contains(document.activeElement))) {
      composer.element.hidden ? before && requests.querySelector(".primary, button")?.focus() : composer.focus();
    }
    // A copy's changes still wait to be applied, and closing would end the window's other sessions.
    if (about.native && about.owns === id && about.attends.length === 1 && !state.isolated) closer.show(state, before);
  }

  function reconnected() {
    composer.connected();
    for (const conversation of conversations.values()) conversation.reconnected();
  }

  open("Chat");
  return { element, hear, reconnected };
}

/** The window has done its job, unless the user still has a use for it, or must take the fold to Claude. */
function closerView(place, signal) {
  let wanted = false;
  let timer = null;
  const stay = () => {
    clearTimeout(timer);
    [wanted, timer] = [false, null];
    fill(place);
  };
  for (const type of ["click", "keydown", "wheel"]) addEventListener(type, stay, { signal });
  signal.addEventListener("abort", stay);

  function show(state, before) {
    wanted ||= before?.status === "running" && ["complete", "aborted"].includes(state.status);
    if (state.status === "running") return stay();
    if (!wanted || timer || state.delivery === "unreachable") return;
    timer = setTimeout(() => (stay(), closeWindow()), CLOSING_SECONDS * 1000);
    fill(place, h(".ended", { role: "status" }, h("span", "This window is closing."), button("", "Keep open", stay)));
  }
  return { show };
}
