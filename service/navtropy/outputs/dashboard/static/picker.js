// Fields for a page and for a segment, and the page that typed text stands for.

import { held, offline } from "./api.js";
import { html } from "./dom.js";
import { page } from "./parts.js";

const options = (names) => names.map((value) => html.option({ value }));

/** Pages by their name, a part of it or a real URL, the best match first. */
async function search({ ask, site }, text) {
  if (!offline) return ask("/search", { text });
  const names = [...new Set(held(site, "/flow").map((params) => params.page))];
  const parts = names.filter((name) => name !== text && name.toLowerCase().includes(text.toLowerCase()));
  return names.includes(text) ? [text, ...parts] : parts;
}

/** `{name, note}`: there is no `name` if nothing matches, and no `note` if the text is the name. */
export async function findPage(context, text) {
  if (text == null) return {};
  const [name, ...others] = await search(context, text);
  if (name === text) return { name };
  const note = name == null
    ? `No page matches “${text}”.${offline ? " A saved report holds only the busiest pages." : ""}`
    : [`For “${text}”, this is `, page(name), ".",
      others.length > 0 && [" Other matches: ", others.slice(0, 8).map((other, at) => [at > 0 && ", ", page(other)])]];
  return { name, missing: name == null, note: html.p({ class: "soft", "data-key": `for ${text}` }, note) };
}

export function pageField(context, name, value, top, placeholder) {
  const list = html.datalist({ id: `pages-${name}`, "data-keep": true }, options(top.map((row) => row.page)));
  const oninput = async ({ target }) => {
    const text = target.value;
    // Suggestions are a convenience: the next refresh reports a service that is away.
    const found = await search(context, text).catch(() => []);
    if (target.value === text) target.list?.replaceChildren(...options(found));
  };
  return [
    html.input({ type: "search", name, value, placeholder, list: list.id, autocomplete: "off", "aria-label": placeholder, oninput }),
    list,
  ];
}

export const selectField = (name, label, chosen, entries) =>
  html.label(label, html.select({ name }, entries.map(([value, words]) =>
    html.option({ value, selected: String(value) === String(chosen ?? ""), "data-key": value }, words))));

export function segmentField(segments, chosen) {
  const names = [...new Set([...segments, ...(chosen ? [chosen] : [])])].sort();
  return names.length > 0 && selectField("segment", "Visitors", chosen, [["", "Everyone"], ...names.map((name) => [name, name])]);
}
