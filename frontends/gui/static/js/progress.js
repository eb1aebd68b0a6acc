// What a working session waits for, for how long, and the ways on.

import { call } from "./api.js";
import { button, h, withCode } from "./dom.js";
import { duration, shortModel } from "./format.js";
import { switchModel } from "./picker.js";

const QUIET_SECONDS = 10;

export function waitingView() {
  let state, wait, heardAt, timer;
  const tell = (name) => () => call(name, { session: state.id });
  const words = h("span.doing");
  const dots = h("span.dots", h("i"), h("i"), h("i"));
  const stop = button(".small", "Stop waiting", tell("stop"));
  const retry = button(".small", "Retry now", tell("retry"));
  const other = button(".small", "Switch model", () => switchModel(state));
  const ways = h(".buttons", retry, other, stop);
  const element = h(".working", { hidden: true }, dots, words, ways);

  function said() {
    const [model, passed] = [shortModel(state.model), (performance.now() - heardAt) / 1000];
    if (wait?.what === "first_message") return ["Resumed. It waits for your message.", false];
    if (wait?.what === "retry") {
      const left = Math.ceil(wait.seconds - passed);
      return [left > 0 ? `Trying again in ${left} s` : "Trying again", true];
    }
    if (wait?.what !== "model") return [state.activity ?? "", false];
    const quiet = wait.seconds + passed;
    if (quiet < QUIET_SECONDS) return [`Waiting for ${model}`, false];
    return [`Nothing has come from ${model} for ${duration(quiet)}`, true];
  }

  function show() {
    clearTimeout(timer);
    element.hidden = !state.busy && wait?.what !== "first_message";
    if (element.hidden) return;
    const [text, stuck] = said();
    if (words.said !== text) words.replaceChildren(...withCode((words.said = text)));
    dots.hidden = !state.busy;
    ways.hidden = !stuck;
    stop.hidden = !state.stoppable || state.ending;
    retry.hidden = other.hidden = state.engine !== "builtin";
    if (state.busy && wait) timer = setTimeout(() => element.isConnected && show(), 1000);
  }

  function hear(news) {
    state = news.state ?? state;
    if (news.wait !== undefined) [wait, heardAt] = [news.wait, performance.now()];
    if (state) show();
  }

  return { element, hear };
}
