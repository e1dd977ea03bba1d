// The time picker. Ranges end at the service's event time, which in an old log is long past.

import { offline } from "./api.js";
import { html } from "./dom.js";
import { DAY, HOUR, MINUTE, iso, moment, period as inWords } from "./format.js";

export const RANGES = {
  "1h": ["Last hour", HOUR],
  "6h": ["Last 6 hours", 6 * HOUR],
  "24h": ["Last 24 hours", DAY],
  "3d": ["Last 3 days", 3 * DAY],
  "7d": ["Last 7 days", 7 * DAY],
  all: ["All that is kept"],
};

/** The period in `params`, or null. */
export function given(params, prefix = "") {
  const [start, end] = ["start", "end"].map((edge) => Date.parse(params[prefix + edge]));
  return Number.isFinite(start + end) ? { start, end } : null;
}

export function chosenPeriod(route, now, keptFrom) {
  const custom = given(route);
  if (custom?.start < custom?.end) return { ...custom, range: "custom" };
  const range = Object.hasOwn(RANGES, route.range) ? route.range : offline ? "all" : "24h";
  return { start: now - (RANGES[range][1] ?? (now - keptFrom || HOUR)), end: now, range };
}

export const bounds = ({ start, end }, prefix = "") =>
  ({ [`${prefix}start`]: iso(start), [`${prefix}end`]: iso(end) });

/** Why there are no counts for a period. */
export const notKept = ({ start }, { now }, keptFrom) =>
  new Date(start) >= now - MINUTE || !keptFrom
    ? `Not counted yet: the counts go up to ${moment(now)}.`
    : `Not kept: these counts go back to ${moment(keptFrom)}.`;

/** The period that an answer counted, and why if that is not the one that was asked for. */
export function countedWords(answer, asked, keptFrom) {
  const { start, end } = given(answer);
  const [earlier, later] = [asked.start - start >= MINUTE, end - asked.end >= MINUTE];
  const reason = start > asked.start && keptFrom ? " (nothing earlier is kept)"
    : earlier || later ? " (older counts are kept in longer steps)" : "";
  return inWords(start, end) + reason;
}

/** Two labelled fields in local time; `inUtc` turns what they hold back into an address. */
export const periodFields = (period, prefix = "") =>
  Object.entries({ start: "From", end: "To" }).map(([edge, label]) => {
    const local = period[edge] - new Date(period[edge]).getTimezoneOffset() * MINUTE;
    const oninput = ({ target: { form } }) => {
      const [start, end] = [form[`${prefix}start`], form[`${prefix}end`]];
      end.setCustomValidity(end.value > start.value ? "" : "The period must start before it ends.");
    };
    const value = iso(local).slice(0, 16);
    return html.label(label, html.input({ type: "datetime-local", name: prefix + edge, value, required: true, oninput }));
  });

export const inUtc = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) =>
    [name, /(start|end)$/.test(name) ? iso(value) : value]));
