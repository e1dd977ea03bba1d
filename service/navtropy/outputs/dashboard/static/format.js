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

export const chance = known((value) =>
  value >= 0.01 ? percent(value) : value < 1e-9 ? "under 1 in a billion" : `1 in ${count(1 / value)}`);

/** An entropy as the number of equally likely links that would give it. */
export const choices = known((entropy) => (2 ** entropy < 9.95 ? decimal(2 ** entropy, 1) : count(2 ** entropy)));

export const clock = dates({ hour: "2-digit", minute: "2-digit" });
export const day = dates({ day: "numeric", month: "short" });
export const date = dates({ day: "numeric", month: "short", year: "numeric" });
const thisYear = (time) => new Date(time).getFullYear() === new Date().getFullYear();
export const moment = known((time) => `${thisYear(time) ? day(time) : date(time)}, ${clock(time)}`);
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

export const pageName = (name) => (name === "/" ? "the home page" : name);

/** A sentence from the service, with its times in the reader's zone and `(outside)` in words. */
export const sentence = (text) =>
  text
    .replace(/(\d{4}-\d\d-\d\d) (\d\d:\d\d) UTC/g, (whole, date, time) => {
      const parsed = Date.parse(`${date}T${time}Z`);
      return Number.isNaN(parsed) ? whole : moment(parsed);
    })
    .replaceAll("→ (outside)", "→ leaving the site")
    .replaceAll("(outside) →", "entering the site →");

const WIDE_LETTER = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60\u{1f300}-\u{3ffff}]/u;
const widthOf = (letter) => (WIDE_LETTER.test(letter) ? 2 : 1);

function within(letters, room) {
  let used = 0;
  return letters.filter((letter) => (used += widthOf(letter)) <= room);
}

/** Cuts text to the width of `room` Latin letters. Paths differ most at their ends, so the middle goes. */
export function shorten(text, room) {
  const letters = [...text];
  if (within(letters, room).length === letters.length) return text;
  const head = Math.floor((room - 1) / 3);
  return `${within(letters, head).join("")}…${within(letters.reverse(), room - 1 - head).reverse().join("")}`;
}
