// Explains the placeholders in the names that are on screen.

import { html } from "./dom.js";

const MEANINGS = {
  "{id}": "any number",
  "{uuid}": "any UUID",
  "{token}": "any long code",
  "{date}": "any date",
  "{month}": "any month",
  "{email}": "a masked email address",
  "{number}": "a masked phone or identity number",
  "{address}": "a masked address",
  "/*": "a family of like pages, taken as one",
  "(other)": "the pages that there was no room to count by name",
};

export function glossary(text) {
  const used = Object.entries(MEANINGS).filter(([sign]) => text.includes(sign));
  return used.length > 0
    && ["In page names, ", used.map(([sign, meaning], at) => [at > 0 && "; ", html.code(sign), ` is ${meaning}`]), "."];
}
