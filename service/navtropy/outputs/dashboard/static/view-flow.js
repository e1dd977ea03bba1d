// The paths to and from one page, and what else is known of it.

import { offline } from "./api.js";
import { html } from "./dom.js";
import { bits, choices, count, decimal, percent, period as inWords, plural } from "./format.js";
import { card, choice, columns, empty, figures, form, heading, page, table } from "./parts.js";
import { bounds } from "./period.js";
import { pageField } from "./picker.js";
import { current, href } from "./route.js";
import { sankey } from "./sankey.js";

const timed = () => !offline && current().scope === "period";

async function render(context) {
  const { ask, route, period } = context;
  const top = await ask("/pages");
  const name = route.page ?? top[0]?.page;
  if (name == null) return card(null, null, empty("No pages yet."));
  const [flow, facts, related] = await Promise.all([
    ask("/flow", { page: name, ...(timed() && bounds(period)) }),
    ask("/page", { page: name }),
    ask("/related", { page: name }),
  ]);
  const choosing = facts.entropy == null ? "" : ` Leaving it is like choosing among ${choices(facts.entropy)} equally likely links.`;
  return [
    heading(
      ["Paths through ", html.span({ class: "page" }, name)],
      `${plural(flow.views, "view")} ${timed() ? `from ${inWords(period.start, period.end)}.` : `in all.${choosing}`}`,
      form(pageField(context, "page", null, top, "Find a page"), "Show"),
    ),
    card(
      "Where visitors came from and went",
      "Shares are of this page's views. Other is rarer pages, and visitors who have not moved on yet."
        + (timed() ? " Exits are counted when sessions time out, so they lag behind the rest." : ""),
      flow.views ? sankey(flow) : empty("Nobody viewed this page in this period."),
      !offline && choice("scope", route.scope ?? "all", { all: "All time", period: "Chosen period" }),
    ),
    columns(
      card("This page", "Over all time.", figures(
        ["Share of all views", percent(facts.rank)],
        ["Share of the site's entropy", percent(facts.entropy_share)],
        ["Entropy", bits(facts.entropy)],
        ["Departures", count(facts.departures), facts.converged ? "enough to have settled" : "too few to have settled"],
      ), !offline && html.a({ href: href("trails", { from: name }) }, "Trails from here")),
      card("Related pages", "They interest the same users.", table(related.related.slice(0, 5), [
        ["Page", (row) => page(row.page)],
        ["Similarity", (row) => decimal(row.score)],
      ], "None yet.")),
    ),
  ];
}

export default { name: "flow", title: "Paths", timed, render };
