// Numbers and times in words. A missing figure is a dash, never a zero.

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const known = (format) => (value, ...rest) => (value == null ? "–" : format(value, ...rest));
const dates = (options) => {
  const layout = new Intl.DateTimeFormat("en-GB", options);
  return known((time) => layout.format(new Date(time)));
};

export const count = known((value) => Math.round(value).toLocaleString("en"));
export const decimal = known((value, digits = 2) => value.toFixed(digits));
export const roughly = known((value) => (value ? `about ${count(Number(value.toPrecision(2)))}` : "0"));
export const bits = known((value) => `${decimal(value)} bits`);
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export const percent = known((share) => {
  if (share > 0 && share < 0.0001) return "<0.01%";
  const digits = share === 0 || share >= 0.0995 ? 0 : share >= 0.001 ? 1 : 2;
  return `${(100 * share).toFixed(digits)}%`;
});

export const oneIn = known((chance) =>
  chance < 1e-9 ? "under 1 in a billion" : `1 in ${count(1 / chance)}`);

/** An entropy as the number of equally likely links that would give it. */
export const choices = known((entropy) => (2 ** entropy < 9.95 ? decimal(2 ** entropy, 1) : count(2 ** entropy)));

export const clock = dates({ hour: "2-digit", minute: "2-digit" });
export const day = dates({ day: "numeric", month: "short" });
export const date = dates({ day: "numeric", month: "short", year: "numeric" });
export const moment = known((time) => `${day(time)}, ${clock(time)}`);
export const zone = (time) => dates({ timeZoneName: "short" })(time).split(", ").pop();

export const period = (start, end) =>
  `${moment(start)} to ${date(start) === date(end) ? clock(end) : moment(end)}`;

export const span = known((length) => {
  if (length < MINUTE) return plural(Math.max(0, Math.round(length / 1000)), "second");
  if (length < 2 * HOUR) return plural(Math.round(length / MINUTE), "minute");
  if (length < 2 * DAY) return plural(Math.round(length / HOUR), "hour");
  return plural(Math.round(length / DAY), "day");
});

export const iso = (time) => new Date(time).toISOString().replace(".000", "");

/** Paths differ most at their ends, so the middle is what goes. */
export function shorten(text, room) {
  const letters = [...text];
  if (letters.length <= room) return text;
  const head = Math.floor((room - 1) / 3);
  return `${letters.slice(0, head).join("")}…${letters.slice(head + 1 - room).join("")}`;
}
