// A scrolling conversation. It follows new text only while the reader is at the end.

import { call } from "./api.js";
import { button, fill, h, iconButton, refill } from "./dom.js";
import { entryView, foldView, showChild } from "./entries.js";
import { waitingView } from "./progress.js";

const NEAR_END = 24;
const NEAR_START = 400;
const QUEUED = "Queued for the model's next step";
const NOT_SENT = "Not sent: the session ended first. A resume sends it.";

export class Conversation {
  #nodes = new Map();
  #first = Infinity;
  #last = -1;
  #behind = false;
  #live = null;
  #stuck = true;
  #top = 0;
  #height = 0;
  #entries = h(".entries", { role: "log", "aria-label": "Conversation" });
  #streaming = h(".entries");
  #queued = h(".entries.queued");
  #queuedLabel = h("small");
  #waitingLine = waitingView();
  #ending = h(".ending");
  #earlier = button(".quiet.small.earlier", "Show earlier messages", () => this.#loadEarlier(), { hidden: true });
  #newest = iconButton("newest", "Go to the newest message", () => this.toEnd());

  /** `states` holds every followed session by id. With `at`, it shows the past, as of that event. */
  constructor(session, states, at = null) {
    Object.assign(this, { session, states, at });
    const end = [this.#streaming, this.#queued, this.#waitingLine.element, this.#ending];
    const column = h(".column", this.#earlier, this.#entries, end);
    this.scroller = h(".scroller", { tabindex: 0, onscroll: () => this.#scrolled() }, column);
    this.element = h("section.conversation", this.scroller, this.#newest);
    this.#newest.hidden = true;
    // What the reader unfolds must stay where it is.
    column.addEventListener("click", ({ target }) => target.closest("summary") && (this.#stuck = null));
    const observer = new ResizeObserver(() => (this.#stuck ? this.toEnd() : this.#resized()));
    for (const element of [column, this.scroller]) observer.observe(element);
  }

  hear({ entries = [], live, queued, state, wait }) {
    for (const entry of entries) this.#put(entry);
    if (this.#behind && entries.length) this.#catchUp(entries[0].place);
    if (live && this.#live) this.#live.update(live);
    else if (live !== undefined) fill(this.#streaming, (this.#live = live && entryView(live)));
    if (queued) refill(this.#queued, queued, () => this.#waiting(queued));
    this.#waitingLine.hear({ state, wait });
    if (state) {
      refill(this.#ending, state.fold, () => state.fold && foldView(state.fold));
      this.#queuedLabel.textContent = state.status === "running" ? QUEUED : NOT_SENT;
    }
    this.#earlier.hidden = [0, Infinity].includes(this.#first);
  }

  showChildren() {
    for (const element of this.#entries.querySelectorAll("[data-child]")) showChild(element, this.states);
  }

  /** What is shown stays, and so does the reader's place in it. */
  reconnected() {
    this.#behind = true;
  }

  toEnd() {
    this.#stuck = this.#newest.hidden = true;
    this.scroller.scrollTop = this.scroller.scrollHeight;
    [this.#top, this.#height] = [this.scroller.scrollTop, this.scroller.clientHeight];
  }

  #waiting(messages) {
    const views = messages.map((message) => entryView(message, this.session));
    views.at(-1)?.append(this.#queuedLabel);
    return views;
  }

  #put(entry) {
    const old = this.#nodes.get(entry.place);
    if (!old && entry.place < this.#first && this.#nodes.size) return; // It is on a page that has not been loaded.
    const shows = JSON.stringify(entry);
    if (old?.shows === shows) return;
    let node;
    if (entry.kind === "reply" && this.#live && entry.place > this.#last) {
      [node, this.#live] = [this.#live, null];
      node.update(entry);
    } else node = entryView(entry, this.session);
    node.shows = shows;
    const hadFocus = old?.contains(document.activeElement);
    if (old?.querySelector("details")?.open) node.querySelector("details").open = true;
    old ? old.replaceWith(node) : this.#entries.insertBefore(node, this.#after(entry.place));
    if (hadFocus) node.querySelector("summary")?.focus({ preventScroll: true });
    this.#nodes.set(entry.place, node);
    this.#first = Math.min(this.#first, entry.place);
    this.#last = Math.max(this.#last, entry.place);
  }

  #after(place) {
    while (++place <= this.#last) if (this.#nodes.has(place)) return this.#nodes.get(place);
    return null;
  }

  /** A new connection tells only the newest page. The ones before it may have changed or appeared meanwhile. */
  async #catchUp(before) {
    this.#behind = false;
    while (before > this.#first) {
      const entries = await call("chat", { session: this.session, before }).catch(() => null);
      if (!entries) return; // The next connection tries again.
      for (const entry of entries) this.#put(entry);
      this.showChildren();
      before = entries[0].place;
    }
  }

  async #loadEarlier() {
    const before = this.#first;
    const entries = await call("chat", { session: this.session, before, at: this.at });
    if (before !== this.#first) return;
    const fromEnd = this.scroller.scrollHeight - this.scroller.scrollTop;
    for (const entry of entries) {
      this.#nodes.set(entry.place, Object.assign(entryView(entry, this.session), { shows: JSON.stringify(entry) }));
    }
    this.#entries.prepend(...entries.map((entry) => this.#nodes.get(entry.place)));
    this.#first = entries[0].place;
    this.hear({});
    this.showChildren();
    this.scroller.scrollTop = this.scroller.scrollHeight - fromEnd;
  }

  get #atEnd() {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller;
    return scrollHeight - scrollTop - clientHeight < NEAR_END;
  }

  #resized() {
    this.#stuck ??= this.#atEnd;
    this.#height = this.scroller.clientHeight;
    this.#newest.hidden = this.#atEnd;
  }

  #scrolled() {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller;
    // A change in its own height also moves it.
    const movedUp = scrollTop < this.#top && clientHeight === this.#height && scrollHeight - scrollTop - clientHeight > 2;
    this.#stuck = !movedUp && (this.#stuck || this.#atEnd);
    [this.#top, this.#height] = [scrollTop, clientHeight];
    this.#newest.hidden = this.#stuck || this.#atEnd;
    if (movedUp && scrollTop < NEAR_START && !this.#earlier.hidden) this.#earlier.click();
  }
}
