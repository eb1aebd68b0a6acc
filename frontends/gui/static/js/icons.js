// The icons, as SVG paths.

const PATHS = {
  list: "M4 6h16M4 12h16M4 18h10",
  back: "M15 5l-7 7 7 7",
  down: "M6 9l6 6 6-6",
  right: "M9 6l6 6-6 6",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 13l4 4L19 7",
  send: "M12 19V5M6 11l6-6 6 6",
  newest: "M12 5v14M6 13l6 6 6-6",
  stop: "M8 8h8v8H8z",
  attach: "M12 5v14M5 12h14",
  refresh: "M20 5v5h-5M19.5 10A8 8 0 1 0 20 13",
  fold: "M9 6L4 11l5 5M4 11h10a6 6 0 0 1 6 6v1",
  abort: "M12 3v8M7 6a8 8 0 1 0 10 0",
  warning: "M12 4L3 20h18zM12 10v4M12 17v.01",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l5 5",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  terminal: "M5 7l5 5-5 5M13 17h6",
  globe: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M3 12h18M12 3c-4 5-4 13 0 18 4-5 4-13 0-18",
  branch: "M7 4v16M7 15c0-4 10-2 10-7V4",
  tool: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM12 12l8-4.5M12 12L4 7.5M12 12v9",
  thought: "M9 18h6M10 21h4M9 15a6 6 0 1 1 6 0",
  shield: "M12 3l8 3v6c0 5-4 8-8 9-4-1-8-4-8-9V6z",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7v5l3 2",
  chart: "M5 20v-7M12 20V5M19 20V9",
  settings: "M4 7h9M17 7h3M15 4v6M4 17h3M11 17h9M9 14v6",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon", `icon-${name}`);
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
