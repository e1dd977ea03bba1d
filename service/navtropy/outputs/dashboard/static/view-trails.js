// The likeliest and the typical trails, and the pages where history changes the next click.

import { offline } from "./api.js";
import { html } from "./dom.js";
import { count, decimal, oneIn } from "./format.js";
import { card, choice, form, heading, share, table, trail } from "./parts.js";
import { pageField } from "./picker.js";

const KINDS = { likeliest: "Likeliest", typical: "Typical" };
const LENGTHS = [2, 3, 4, 5, 6, 8, 10];

async function render(context) {
  const { ask, route } = context;
  const [length, typical] = [Number(route.length ?? 5), route.kind === "typical"];
  const [summary, top, trails, clones] = await Promise.all([
    ask(),
    ask("/pages"),
    ask("/trails", { length, typical, start: route.from, end: route.to }),
    ask("/clones"),
  ]);
  const lengths = html.select({ name: "length", "aria-label": "Length" },
    LENGTHS.map((value) => html.option({ value, selected: value === length }, `${value} pages`)));
  const note = typical
    ? `Trails about as likely as the entropy predicts: ${oneIn(summary.entropy && 2 ** (-length * summary.entropy))}.`
    : route.from ? `What visitors do from ${route.from} on.` : "How sessions most often open.";
  return [
    heading("Trails", "Runs of pages, with the chance that a visitor takes exactly that run."),
    card(`${typical ? "Typical" : "Likeliest"} trails`, note, [
      !offline && form([
        pageField(context, "from", route.from, top, "From any entry"),
        pageField(context, "to", route.to, top, "To any page"),
        lengths,
      ], "Show"),
      table(trails, [
        ["Trail", (row) => trail(row.pages)],
        ["Chance", (row) => oneIn(row.probability)],
      ], "No such trail has been seen."),
    ], choice("kind", typical ? "typical" : "likeliest", KINDS)),
    card("Where the way in matters", modelNote(summary.model), table(clones, [
      ["Clone", (row) => [trail([...row.after, row.page, row.to]), html.small(row.sentence)]],
      ["Usually", (row) => html.span({ class: "earlier" }, share(row.usual_share))],
      ["This way", (row) => share(row.share)],
      ["Visits", (row) => html.span({ class: "soft" }, count(row.visits)), { wide: true }],
    ], "No clones: so far, earlier pages do not help to predict the next one.")),
  ];
}

const modelNote = (model) =>
  "A clone is a page whose visitors act differently depending on how they came to it."
  + (model?.clones
    ? ` With ${count(model.clones)} of them, unseen sessions take ${decimal(model.log_loss)} bits `
      + `a transition to predict, against ${decimal(model.first_order_log_loss)} without.`
    : "");

export default { name: "trails", title: "Trails", timed: () => false, render };
