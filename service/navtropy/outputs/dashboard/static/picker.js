// A field for a page's name, which suggests pages of the site as it is typed.

import { offline } from "./api.js";
import { html } from "./dom.js";

const options = (names) => names.map((value) => html.option({ value }));

export function pageField({ ask }, name, value, top, placeholder) {
  const list = html.datalist({ id: `pages-${name}` }, options(top.map((row) => row.page)));
  const oninput = async ({ target }) => {
    const text = target.value;
    // Suggestions are a convenience: the next refresh reports a service that is away.
    const found = await ask("/search", { text }).catch(() => []);
    if (target.value === text) list.replaceChildren(...options(found));
  };
  return [
    html.input({
      type: "search", name, value, placeholder, list: list.id, autocomplete: "off",
      "aria-label": placeholder, oninput: !offline && oninput,
    }),
    list,
  ];
}
