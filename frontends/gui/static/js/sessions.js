// The list of sessions, with children under their parents.

import { addressOf, call } from "./api.js";
import { button, empty, h, refill, statusBadge } from "./dom.js";
import { askToExport } from "./export.js";
import { focusIn, keepingFocus } from "./focus.js";
import { costOf, duration, secondsSince, shortModel } from "./format.js";
import { icon } from "./icons.js";
import { iconLink, waitingFor } from "./parts.js";
import { goingOn } from "./approvals.js";
import { scopeMenu } from "./scope.js";
import { askToReview } from "./start-review.js";

const TYPING_MS = 150;
const REFRESH_MS = 3000;
const ROLES = { member: "", checker: "Cross-check by ", summariser: "Synthesis by " };

// Where the user was, for when they come back from a session.
const left = { search: "", scroll: 0, row: null };

export function sessionsView(about) {
  let timer;
  let asked = 0;
  let returning = true;
  const search = h("input", {
    type: "search",
    value: left.search,
    placeholder: "Search sessions",
    "aria-label": "Search sessions",
    oninput: () => (Object.assign(left, { search: search.value, row: null }), loadIn(TYPING_MS)),
  });
  const scope = scopeMenu(about, () => loadIn(0));
  const list = h("div", { onclick: remember }, waitingFor("Reading the sessions…"));
  const controls = h(
    ".buttons",
    about.cwd && button("", [icon("shield"), "Review…"], () => askToReview(about.cwd)),
    iconLink("chart", "Spending", { view: "spending" }),
    iconLink("settings", "Setup", { view: "setup" }),
  );
  const element = h(
    "main.page",
    { onscroll: () => returning || !element.isConnected || (left.scroll = element.scrollTop) },
    h(
      ".column",
      h("header", h("h1", "Sessions"), controls),
      h(".buttons.filters", h("label.search", icon("search"), search), scope),
      list,
    ),
  );

  function remember({ target }) {
    Object.assign(left, { row: target.closest("[data-key]")?.dataset.key, scroll: element.scrollTop });
  }

  function loadIn(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(load, milliseconds);
  }

  async function load() {
    if (!element.isConnected) return;
    const mine = ++asked;
    const found = await call("sessions", { cwd: scope.value || null, search: search.value }).catch((error) => ({
      error: error.message,
    }));
    if (mine !== asked) return;
    const key = [found, Boolean(search.value), scope.value];
    keepingFocus(list, () => refill(list, key, () => results(found, search.value, !scope.value, about)));
    for (const time of list.querySelectorAll("time")) time.textContent = age(time.dateTime);
    if (returning) {
      element.scrollTop = left.scroll;
      if (left.row && document.activeElement === search) focusIn(list, left.row);
    }
    returning = false;
    loadIn(REFRESH_MS);
  }

  document.title = "Sessions · Sidecar";
  loadIn(0);
  return { element, focus: () => search.focus() };
}

const age = (at) => (secondsSince(at) < 60 ? "just now" : `${duration(secondsSince(at)).split(" ")[0]} ago`);

function results({ sessions, more, error }, search, everywhere, about) {
  if (error) return empty("warning", "This cannot be shown", error);
  if (search && !sessions.length)
    return empty("search", "Nothing found", "Search covers ids, briefings, messages and folds.");
  if (!sessions.length) return empty("branch", "No sessions yet", "Ask Claude for a sidecar, or run `sidecar start`.");
  return [rows(sessions, everywhere, about), more && h("p.remark", "These are the newest. Search to find older ones.")];
}

function rows(sessions, withProject, about) {
  const row = (session) => {
    const { id, briefing, model, agent, role, project, createdAt, status, children, parentId } = session;
    const title = role in ROLES ? ROLES[role] + shortModel(model) : briefing;
    const kind = session.isReview
      ? `${session.automatic ? "automatic " : ""}review`
      : role === "sidecar"
        ? agent
        : role;
    const more = [
      kind,
      !title.endsWith(shortModel(model)) && shortModel(model),
      withProject && project.split(/[\\/]/).pop(),
    ];
    const exporting = button(".quiet.small", "Export…", () => askToExport(id, about));
    return h(
      "li",
      h(
        ".listed",
        { "data-key": id },
        h("a", { href: addressOf({ session: id }), title }, title),
        statusBadge(status),
        h("small", h("code", id), " · ", h("time", { datetime: createdAt }), ` · ${more.filter(Boolean).join(" · ")}`),
        h("small.cost", costOf(session)),
        !parentId && h(".buttons.row-controls", exporting, status !== "running" && goingOn(session, ".quiet.small")),
      ),
      children.length > 0 && rows(children, false, about),
    );
  };
  return h("ul.sessions", sessions.map(row));
}
