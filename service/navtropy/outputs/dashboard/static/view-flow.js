// The paths to and from one page or family, and what else is known of it.

import { held, offline, orNothing } from "./api.js";
import { html } from "./dom.js";
import { bits, choices, count, decimal, percent, plural } from "./format.js";
import { card, choice, columns, empty, figures, form, heading, page, share, table } from "./parts.js";
import { bounds, countedWords, inUtc, notKept, periodFields } from "./period.js";
import { findPage, pageField, segmentField } from "./picker.js";
import { amended, current, href } from "./route.js";
import { branchName, sankey } from "./sankey.js";

const timed = () => current().scope === "period";
const LISTED = offline ? 30 : 500;

async function render(context) {
  const { ask, route, period, site } = context;
  const top = await ask("/pages");
  const { name, note } = route.page == null ? { name: top[0]?.page } : await findPage(context, route.page);
  const search = form(pageField(context, "page", null, top, "A page's name or URL"), "Show", (values) => ({ ...values, other: null }));
  if (name == null) return [heading("Paths", null, search), card(null, null, note ?? empty("No pages yet."))];

  const params = { page: name, level: route.level, ...(timed() && { ...bounds(period), segment: route.segment }) };
  const [flow, facts, related, segments, families, listing] = await Promise.all([
    ask("/flow", params),
    !name.includes("*") && orNothing(ask("/page", { page: name })),
    !name.includes("*") && orNothing(ask("/related", { page: name })),
    timed() && !offline && ask("/segments"),
    ask("/families", { limit: 10 }),
    route.other && orNothing(ask("/flow", { ...params, width: LISTED, steps: 1 })),
  ]);
  const hasFamilies = offline ? !timed() && held(site, "/flow").some((saved) => saved.page === name && saved.level) : families.length > 0;
  return [
    heading(["Paths through ", html.span({ class: "page" }, name)], flow.kept && viewsSentence(context, flow, facts), search),
    note,
    timed() && !offline && card("Period", null, form(
      [periodFields(period), segmentField(segments, route.segment)], "Show", (values) => ({ ...inUtc(values), range: null }))),
    card(
      "Where visitors came from and went",
      "Choose a page to follow it, or Other to list the rarer ones.",
      flow.views || flow.returns ? sankey(flow)
        : empty(flow.kept ? "Nobody viewed this page in this period." : notKept(period, context, flow.kept_from)),
      html.div({ class: "controls" },
        hasFamilies && choice("level", route.level ?? "", { "": "Pages", family: "Families" }),
        (!offline || timed()) && choice("scope", route.scope ?? "all", { all: "All time", period: "A period" })),
    ),
    listing && listingCard(listing, route.other === "before" ? -1 : 1),
    facts && related && columns(factsCard(facts), card("Related pages", "They interest the same visitors.",
      table(related.related.slice(0, 5), [
        ["Page", (row) => page(row.page)],
        ["Similarity", (row) => decimal(row.score)],
      ], "None yet."))),
    families.length > 0 && card("Families", "Pages of one kind, which can be followed as one. Over all time.", table(families, [
      ["Family", (row) => page(row.family)],
      ["Pages", (row) => count(row.pages)],
      ["Views", (row) => count(row.views)],
    ])),
  ];
}

function viewsSentence({ period, route }, flow, facts) {
  const returns = flow.returns > 0 ? `, and ${plural(flow.returns, "return")} by Back,` : "";
  if (flow.start == null) {
    return `${plural(flow.views, "view")}${returns} in all.`
      + (facts?.entropy == null ? "" : ` Leaving it is like choosing among ${choices(facts.entropy)} equally likely links.`);
  }
  const when = countedWords(flow, period, flow.kept_from);
  return route.segment
    ? `${plural(flow.views, "arrival")}${returns} from ${when}. Only these visitors: ${route.segment}. A link counts once in a session.`
    : `${plural(flow.views, "view")}${returns} from ${when}.`;
}

function listingCard(flow, side) {
  const branches = (side < 0 ? flow.before : flow.after)[0] ?? [];
  const total = branches.reduce((sum, branch) => sum + branch.count, 0);
  return card(side < 0 ? "All the ways in" : "All the ways on", null, table(branches, [
    [side < 0 ? "Came from" : "Went to", (branch) => (branch.page ? page(branch.page) : branchName(branch, side, flow))],
    ["Share", (branch) => share(branch.count / total)],
    ["Times", (branch) => count(branch.count)],
    branches.some((branch) => branch.inferred) && ["By Back", (branch) => html.span({ class: "soft" }, count(branch.inferred))],
  ], "None."), html.a({ href: amended({ other: null }) }, "Close"));
}

const factsCard = (facts) =>
  card("This page", "Over all time.", figures(
    ["Share of all views and returns", percent(facts.rank)],
    ["Share of the site's entropy", percent(facts.entropy_share)],
    ["Entropy", bits(facts.entropy)],
    ["Departures", count(facts.departures), facts.converged ? "enough to have settled" : "too few to have settled"],
  ), !offline && html.a({ href: href("trails", { from: facts.page }) }, "Trails from here"));

export default { name: "flow", title: "Paths", key: "4", timed, render };
