// The time picker. Ranges end at the service's event time, which in an old log is long past.

import { offline } from "./api.js";
import { html } from "./dom.js";
import { DAY, HOUR, MINUTE, iso } from "./format.js";

export const RANGES = {
  "1h": ["Last hour", HOUR],
  "6h": ["Last 6 hours", 6 * HOUR],
  "24h": ["Last 24 hours", DAY],
  "3d": ["Last 3 days", 3 * DAY],
  "7d": ["Last 7 days", 7 * DAY],
  all: ["All that is kept", 15 * DAY],
};

export function chosenPeriod(route, now) {
  const [start, end] = [route.start, route.end].map(Date.parse);
  if (start < end) return { start, end, range: "custom" };
  const range = Object.hasOwn(RANGES, route.range) ? route.range : offline ? "all" : "24h";
  return { start: now - RANGES[range][1], end: now, range };
}

export const bounds = ({ start, end }, prefix = "") =>
  ({ [`${prefix}start`]: iso(start), [`${prefix}end`]: iso(end) });

/** Two labelled fields in local time; `inUtc` turns what they hold back into an address. */
export const periodFields = (period, prefix = "") =>
  Object.entries({ start: "From", end: "To" }).map(([edge, label]) => {
    const local = period[edge] - new Date(period[edge]).getTimezoneOffset() * MINUTE;
    const value = iso(local).slice(0, 16);
    return html.label(label, html.input({ type: "datetime-local", name: prefix + edge, value, required: true }));
  });

export const inUtc = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, iso(value)]));
