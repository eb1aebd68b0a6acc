// Shows the view that the address names, and keeps it connected.

import { addressOf, ANSWER_MS, call, follow, place, RECONNECT_MS, Unreachable } from "./api.js";
import { action, button, copy, empty, fill, h, iconButton, refill, withCode } from "./dom.js";
import { closeWindow } from "./draft.js";
import { sessionView } from "./session.js";
import { sessionsView } from "./sessions.js";
import { spendingView } from "./spending.js";
import { wizardView } from "./wizard.js";

const LOST = "The connection is lost. Trying again… If this window has closed, run `sidecar open` for a new one.";

const banners = document.getElementById("banners");
const root = document.getElementById("view");
const lost = h(".banner.error", { role: "alert", hidden: true });
let shown, about;

async function show() {
  shown?.abort();
  const { signal } = (shown = new AbortController());
  const session = place().get("session");
  const back = h("a.button", { href: addressOf({ view: "sessions" }) }, "All sessions");
  const fail = (message) => fill(root, h("main", empty("warning", "This cannot be shown", message, back)));
  document.querySelector("dialog[open]")?.close();
  try {
    about = await call("about", {}, ANSWER_MS);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof Unreachable)) return fail(error.message);
    if (lost.hidden || !lost.isConnected) fill(banners, lost);
    showTrouble(LOST);
    fill(root); // The view that was left is no longer kept up to date.
    return setTimeout(() => signal.aborted || show(), RECONNECT_MS);
  }
  if (signal.aborted) return;
  fill(banners, lost, about.update && updateBanner(about.update));
  let view;
  follow(session, signal, (message) => {
    // A session is only back when its news is.
    if (!message.session) showTrouble(message.lost ? LOST : message.trouble && `${message.trouble} Trying again…`);
    if (message.error) fail(message.error);
    else if (message.news) view.hear(message.news);
    else if (view) "session" in message && view.reconnected?.();
    else if ("session" in message) {
      const page = { setup: wizardView, spending: spendingView }[place().get("view")] ?? sessionsView;
      view = message.session ? sessionView(message.session, about, signal) : page(about);
      fill(root, view.element);
      view.focus?.();
    }
  });
}

function showTrouble(words) {
  lost.hidden = !words;
  refill(lost, words ?? null, () => words && h("span", withCode(words)));
}

function updateBanner(notice) {
  const words = h("span", notice);
  const update = button(".primary.small", "Update", async () => {
    words.textContent = `${await call("update")} New windows will use it.`;
    update.remove();
  });
  const banner = h(
    ".banner",
    { role: "status" },
    words,
    update,
    iconButton("close", "Dismiss", () => banner.remove()),
  );
  return banner;
}

document.addEventListener("click", ({ target }) => {
  const code = target.matches("[data-copy]") && target.closest("figure").querySelector("code");
  if (code) action(() => copy(code.textContent, target))();
});
// A file dropped beside the composer must not replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
// A web view has none of a browser's shortcuts.
addEventListener("keydown", (event) => {
  if (!about?.native || !(navigator.platform.startsWith("Mac") ? event.metaKey : event.ctrlKey) || event.altKey) return;
  if (event.key.toLowerCase() === "w") closeWindow();
  if (event.key.toLowerCase() === "r") location.reload();
});
addEventListener("hashchange", show);
show();
