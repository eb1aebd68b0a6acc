// Numbers, times and names, as the page writes them.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
// Controls, and the marks that hide or reorder text.
const HIDDEN = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u00ad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/g;

export const compact = (number) => COMPACT.format(number);
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const tokensOf = ({ usage }) => `${compact(usage.inputTokens + usage.outputTokens)} tokens`;
export const secondsSince = (at, until) =>
  Math.max(0, ((until ? Date.parse(until) : Date.now()) - Date.parse(at)) / 1000);
export const timeOfDay = (at) => new Date(at).toTimeString().slice(0, 8);

// What a session has cost. What a subscription covers has no price.
export function costOf({ cost, costAtLeast, onPlan }) {
  if (!onPlan) return dollars(cost, costAtLeast);
  return cost === 0 ? "on the plan" : `${dollars(cost, costAtLeast)} + plan`;
}

export function dollars(cost, atLeast) {
  if (cost == null) return atLeast ? `at least ${dollars(atLeast)}` : "cost unknown";
  return `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
}

export function duration(seconds) {
  const [days, hours, minutes] = [86400, 3600, 60].map((size) => Math.floor(seconds / size));
  if (days) return `${days}d ${hours % 24}h`;
  if (hours) return `${hours}h ${minutes % 60}m`;
  return minutes ? `${minutes}m` : `${Math.floor(seconds)}s`;
}

/** Without its provider and maker. A council's `model` is a list. */
export const shortModel = (model) =>
  model
    .split(", ")
    .map((name) => name.split("/").pop())
    .join(", ");

/** Spells out invisible characters, so that what is approved is what runs. */
export const visible = (text) =>
  text.replace(HIDDEN, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
