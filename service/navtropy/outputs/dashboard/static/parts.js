// The pieces that every view is built from.

import { html } from "./dom.js";
import { percent, shorten } from "./format.js";
import { amended, go, pathsOf } from "./route.js";

const { a, dd, div, dl, dt, h1, h2, header, p, section, small, span, strong } = html;

export const OUTSIDE = "(outside)";

export const heading = (title, note, aside) =>
  div({ class: "heading", "data-key": "heading" }, div(h1(title), note && p(note)), aside);

export const card = (title, note, body, aside) =>
  section({ class: "card", "data-key": typeof title === "string" && title }, title && header(div(h2(title), note && p(note)), aside), body);

export const columns = (...cards) => div({ class: "columns" }, cards);
export const empty = (words) => p({ class: "empty" }, words);
const tag = (words) => span({ class: "tag" }, words);
export const state = (tone, words) => span({ class: `state ${tone}` }, words);
export const button = (address, words, main) =>
  a({ class: main ? "button main" : "button", href: address }, words);

export const verdict = (tone, label, title, body, aside) =>
  section({ class: `verdict ${tone}`, "data-key": "verdict" }, div(state(tone, label), h1(title), body), aside);

/** A link to a page's paths. A long name breaks before a slash, or is cut to `room` letters. */
export const page = (name, room = 200) =>
  a({ class: "page", href: pathsOf(name), title: shorten(name, room) !== name && name },
    shorten(name, room).split(/(?=\/.)/).map((segment, at) => [at > 0 && html.wbr(), segment]));

export const trail = (pages) =>
  span({ class: "trail" }, pages.map((name, step) => [
    step > 0 && span({ class: "arrow" }, " → "),
    name === OUTSIDE ? tag(step ? "leaves the site" : "enters the site") : page(name),
  ]));

export const meter = (share) =>
  span({ class: "meter" }, span({ style: { width: `${100 * Math.min(1, share || 0)}%` } }));

/** A share with its bar, which is full at `most`. */
export const share = (value, most = 1) =>
  span({ class: "share" }, meter(value / most), span(percent(value)));

/** Each figure is `[label, value, note]`. */
export const figures = (...items) =>
  dl({ class: "figures-row" }, items.filter(Boolean).map(([label, value, note]) =>
    div(dt(label), dd(strong(value), note && small(note)))));

/** Each column is `[title, cell(row), {wide, sorted}]`. Phones leave out the `wide` ones. */
export function table(rows, layout, whenEmpty) {
  if (!rows.length) return empty(whenEmpty);
  const shown = layout.filter(Boolean);
  const width = (options) => ({ class: options?.wide && "wide-only" });
  return html.table(
    html.thead(html.tr(shown.map(([title, , options]) =>
      html.th({ ...width(options), scope: "col", "aria-sort": options?.sorted && "descending" }, title)))),
    html.tbody(rows.map((row) =>
      html.tr(shown.map(([, cell, options]) => html.td(width(options), cell(row)))))),
  );
}

/** Links that set one parameter of the address. `options` maps its values to their labels. */
export const choice = (name, chosen, options) =>
  div({ class: "switch" }, Object.entries(options).map(([value, label]) =>
    a({ href: amended({ [name]: value || null }), "aria-current": value === chosen && "true" }, label)));

/** A form that puts its fields, as `convert` leaves them, in the address. */
export function form(fields, action, convert = (values) => values, moreButtons = []) {
  const onsubmit = (event) => {
    event.preventDefault();
    const values = [...new FormData(event.target, event.submitter)].map(([name, value]) => [name, value || null]);
    go(amended(convert(Object.fromEntries(values))));
  };
  return html.form({ class: "controls", onsubmit }, fields, html.button(action), moreButtons);
}
