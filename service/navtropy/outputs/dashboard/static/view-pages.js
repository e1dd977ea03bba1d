// Pages by rank and by entropy, and the chance of reaching a goal from each.

import { offline } from "./api.js";
import { html } from "./dom.js";
import { choices, count, decimal, percent } from "./format.js";
import { card, choice, empty, figures, form, heading, page, share, table } from "./parts.js";
import { pageField } from "./picker.js";

const ORDERS = { rank: "Most viewed", entropy_share: "Where visitors get lost" };
const NOTES = {
  rank: "A page's rank is its share of all views.",
  entropy_share: "Busy pages whose visitors scatter add the most to the site's entropy.",
};

async function render(context) {
  const { ask, route } = context;
  const by = Object.hasOwn(ORDERS, route.by) ? route.by : "rank";
  const [pages, goals] = await Promise.all([
    ask("/pages", { by, limit: 50 }),
    route.goal ? ask("/goal", { page: route.goal, limit: 8 }).then((goal) => [goal]) : ask("/goals", { limit: 8 }),
  ]);
  const most = (figure) => Math.max(...pages.map((row) => row[figure]));
  return [
    heading("Pages", "Which pages matter, and where visitors have most to choose from."
      + (goals.length ? "" : " Name pages in model.goals to see the chance of reaching them."),
      !offline && form(pageField(context, "goal", route.goal, pages, "Try any page as the goal"), "Show")),
    goals.map(goalCard),
    card(ORDERS[by], NOTES[by], table(pages, [
      ["Page", (row) => page(row.page)],
      ["Rank", (row) => share(row.rank, most("rank")), { sorted: by === "rank" }],
      ["Share of entropy", (row) => share(row.entropy_share, most("entropy_share")), { sorted: by !== "rank" }],
      ["Bits", (row) => decimal(row.entropy), { wide: true }],
      ["Like choosing among", (row) => choices(row.entropy), { wide: true }],
      ["Departures", (row) => html.span({ class: "soft" }, count(row.departures)), { wide: true }],
    ], "No pages yet."), choice("by", by, ORDERS)),
  ];
}

const goalCard = (goal) =>
  card(["Reaching ", page(goal.goal)], null, goal.chance == null
    ? empty("Nobody has reached this page yet.")
    : html.div({ class: "aside" },
      figures(
        ["Sessions that reach it", percent(goal.chance)],
        ["Clicks that it takes them", decimal(goal.clicks, 1)],
      ),
      table(goal.pages.filter((row) => row.page !== goal.goal), [
        ["Starting from", (row) => page(row.page)],
        ["Chance", (row) => share(row.chance)],
        ["Clicks", (row) => decimal(row.clicks, 1)],
      ], "")));

export default { name: "pages", title: "Pages", timed: () => false, render };
