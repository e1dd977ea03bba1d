// Users and pages, grouped by long-run interest.

import { html } from "./dom.js";
import { bits, count, decimal, percent, plural } from "./format.js";
import { card, columns, empty, heading, page, share, table, trail } from "./parts.js";

async function render({ ask }) {
  const { user_groups: users, page_groups: pages, ungrouped } = await ask("/groups");
  return [
    heading("Groups", "Users who care about the same pages, and pages that draw the same users."
      + (users.length && ungrouped ? ` ${plural(ungrouped, "user")} fit no group.` : "")),
    users.length
      ? columns(users.map(userGroup))
      : card("User groups", null, empty("No clear groups: users are too alike, or too few, to tell apart.")),
    card("Page groups", null, table(pages, [
      ["Most viewed pages", (group) => group.pages.slice(0, 5).map((name, at) => [at > 0 && ", ", page(name)])],
      ["Pages", (group) => count(group.size)],
      ["User groups", (group) => group.user_groups.join(", ") || "–"],
    ], "No clear groups of pages.")),
  ];
}

const userGroup = (group) =>
  card(
    `User group ${group.id}`,
    `${plural(group.size, "user")} (${percent(group.share)}) · ${decimal(group.clicks_per_user, 1)} clicks each`
      + ` · ${bits(group.entropy)}`,
    [
      table(group.pages.slice(0, 5), [
        ["Set apart by viewing", (row) => page(row.page)],
        ["Members", (row) => share(row.share)],
        ["Others", (row) => html.span({ class: "soft" }, percent(row.others))],
      ], "No page stands out."),
      group.trails.length > 0 && [html.h3("Likeliest trail"), html.p(trail(group.trails[0].pages))],
    ],
  );

export default { name: "groups", title: "Groups", timed: () => false, render };
