// Pages by rank and by entropy, and the chance of reaching a goal from each.

import { offline } from "./api.js";
import { html } from "./dom.js";
import { choices, count, decimal, percent } from "./format.js";
import { card, choice, empty, figures, form, heading, page, share, table } from "./parts.js";
import { findPage, pageField } from "./picker.js";
import { amended } from "./route.js";

const ORDERS = { rank: "Most viewed", entropy_share: "Where visitors get lost" };
const NOTES = {
  rank: "A page's rank is its share of all views, returns by Back included.",
  entropy_share: "Busy pages whose visitors scatter add the most to the site's entropy.",
};
const [FEW, MANY] = [50, 1000];

async function render(context) {
  const { ask, route } = context;
  const by = Object.hasOwn(ORDERS, route.by) ? route.by : "rank";
  const [pages, tried, from] = await Promise.all([
    ask("/pages", { by, limit: route.all ? MANY : FEW }), findPage(context, route.goal), findPage(context, route.from),
  ]);
  const params = { limit: route.chances ? (offline ? FEW : MANY) : 8, origin: from.name };
  const goals = tried.name ? [await ask("/goal", { page: tried.name, ...params })] : await ask("/goals", params);
  const most = (figure) => Math.max(...pages.map((row) => row[figure]));
  return [
    heading("Pages", "Which pages matter, and where visitors have most to choose from."
      + (goals.length ? "" : " Name pages in model.goals to see the chance of reaching them."),
      !offline && form([
        pageField(context, "goal", route.goal, pages.slice(0, FEW), "Try any page as the goal"),
        goals.length > 0 && pageField(context, "from", route.from, pages.slice(0, FEW), "Starting from any page"),
      ], "Show")),
    tried.note,
    from.note,
    goals.map((goal) => goalCard(goal, route, goal.pages.length === params.limit)),
    card(ORDERS[by], NOTES[by], [
      table(pages, [
        ["Page", (row) => page(row.page)],
        ["Rank", (row) => share(row.rank, most("rank")), { sorted: by === "rank" }],
        ["Share of entropy", (row) => share(row.entropy_share, most("entropy_share")), { sorted: by !== "rank" }],
        ["Bits", (row) => decimal(row.entropy), { wide: true }],
        ["Like choosing among", (row) => choices(row.entropy), { wide: true }],
        ["Departures", (row) => html.span({ class: "soft" }, count(row.departures)), { wide: true }],
      ], "No pages yet."),
      !offline && pages.length === FEW && html.p({ class: "more" }, html.a({ href: amended({ all: 1 }) }, "Show more pages")),
    ], choice("by", by, ORDERS)),
  ];
}

const goalCard = (goal, route, cutShort) =>
  card(["Reaching ", page(goal.goal)], "Estimated from the links, over all time.", goal.chance == null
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
      ], "")),
    (route.chances || cutShort)
      && html.a({ href: amended({ chances: route.chances ? null : "all" }) }, route.chances ? "From fewer pages" : "From more pages"));

export default { name: "pages", title: "Pages", key: "5", timed: () => false, render };
