// Users and pages, grouped by long-run interest.

import { html } from "./dom.js";
import { bits, count, decimal, percent, plural } from "./format.js";
import { card, columns, empty, heading, page, share, table, trail } from "./parts.js";

async function render({ ask }) {
  const { user_groups: users, page_groups: pages, ungrouped } = await ask("/groups");
  return [
    heading("Groups", "Visitors who care about the same pages, and pages that draw the same visitors."
      + (users.length && ungrouped ? ` ${plural(ungrouped, "visitor")} fit no group.` : "")),
    users.length
      ? columns(users.map(userGroup))
      : card("Groups of visitors", null, empty("No clear groups: visitors are too alike, or too few, to tell apart.")),
    card("Groups of pages", null, table(pages, [
      ["Most viewed pages", (group) => group.pages.slice(0, 5).map((name, at) => [at > 0 && ", ", page(name)])],
      ["Pages", (group) => count(group.size)],
      ["Frequented by", (group) => group.user_groups.map((id) => html.div(`Group #${id}`))],
    ], "No clear groups of pages.")),
  ];
}

const userGroup = (group) =>
  card(
    [`Group #${group.id}`, group.pages.length > 0 && [": visitors of ", page(group.pages[0].page, 40)]],
    `${plural(group.size, "visitor")} (${percent(group.share)}) · ${decimal(group.clicks_per_user, 1)} clicks each`
      + ` · ${bits(group.entropy)}`,
    [
      table(group.pages.slice(0, 5), [
        ["Set apart by viewing", (row) => page(row.page)],
        ["Members", (row) => share(row.share)],
        ["Others", (row) => html.span({ class: "soft" }, percent(row.others))],
      ], "No page stands out."),
      group.trails.length > 0 && [html.h3("Likeliest trail, estimated"), html.p(trail(group.trails[0].pages))],
    ],
  );

export default { name: "groups", title: "Groups", key: "7", timed: () => false, render };
