// How sessions began, the likeliest and typical trails, and where history changes the next click.

import { offline } from "./api.js";
import { html } from "./dom.js";
import { chance, count, decimal, plural } from "./format.js";
import { card, choice, form, heading, share, table, trail } from "./parts.js";
import { findPage, pageField, selectField } from "./picker.js";

const KINDS = { likeliest: "Likeliest", typical: "Typical" };
const LENGTHS = [2, 3, 4, 5, 6, 8, 10];

async function render(context) {
  const { ask, route } = context;
  const [summary, top, openings, clones, from, to] = await Promise.all([
    ask(), ask("/pages"), ask("/openings"), ask("/clones"), findPage(context, route.from), findPage(context, route.to),
  ]);
  const [length, kind] = [Number(route.length ?? 5), route.kind === "typical" ? "typical" : "likeliest"];
  const trails = from.missing || to.missing ? []
    : await ask("/trails", { length, typical: kind === "typical", start: from.name, end: to.name });
  // With its first page given, a trail has no step of entry.
  const steps = length - (from.name != null);
  const counted = card("How sessions began", `Counted: the first ${openings.length} pages, in ${plural(openings.sessions, "session")}.`,
    table(openings.openings, [
      ["Opening", (row) => trail(row.pages)],
      ["Share", (row) => share(row.sessions / openings.sessions, openings.openings[0].sessions / openings.sessions)],
      ["Sessions", (row) => count(row.sessions)],
    ], "No session has been this long."));
  return [
    heading("Trails", "Runs of pages that visitors took, and that they are likely to take."),
    route.from == null && route.to == null && route.kind == null && counted,
    card(`${KINDS[kind]} trails, estimated`, [
      kind === "typical" && summary.entropy != null
        && `About as likely as the entropy predicts for ${plural(steps, "step")}: ${chance(2 ** (-steps * summary.entropy))}. `,
      "Each chance is worked out from single links, so a trail may never have been walked as a whole.",
    ], [
      !offline && form([
        pageField(context, "from", route.from, top, "From any entry"),
        pageField(context, "to", route.to, top, "To any page"),
        selectField("length", "Length", length, LENGTHS.map((value) => [value, `${value} pages`])),
        selectField("kind", "Kind", kind, Object.entries(KINDS)),
      ], "Show"),
      from.note,
      to.note,
      table(trails, [
        ["Trail", (row) => trail(row.pages)],
        ["Estimated chance", (row) => chance(row.probability)],
      ], "No links that have been followed make such a trail."),
    ], offline && choice("kind", kind, KINDS)),
    card("Where the way in matters", modelNote(summary.model), table(clones, [
      ["Steps", (row) => [trail([...row.after, row.page, row.to]), html.small(row.sentence)]],
      ["Usually", (row) => html.span({ class: "earlier" }, share(row.usual_share))],
      ["This way", (row) => share(row.share)],
      ["Visits", (row) => html.span({ class: "soft" }, count(row.visits)), { wide: true }],
    ], "So far, earlier pages do not help to predict the next one.")),
  ];
}

const modelNote = (model) =>
  "On these pages, what visitors do depends on how they came."
  + (model?.clones
    ? ` The model remembers ${plural(model.clones, "such case")}. That lowers its loss on held-out sessions from `
      + `${decimal(model.first_order_log_loss)} to ${decimal(model.log_loss)} bits a step. Those are a random fifth, `
      + "and each service or report draws its own, so their figures differ."
    : "");

export default { name: "trails", title: "Trails", key: "6", timed: () => false, render };
