// One visitor: their own entropy, their pages, and where they are likely to go next.

import { offline, orNothing } from "./api.js";
import { html } from "./dom.js";
import { bits, choices, count, moment, percent } from "./format.js";
import { card, columns, empty, figures, form, heading, page, share, table, trail } from "./parts.js";
import { href } from "./route.js";

async function render({ ask, route }) {
  const [summary, user] = await Promise.all([ask(), route.user && orNothing(ask("/users/-", { user: route.user }))]);
  const field = html.input({ type: "search", name: "user", value: route.user, placeholder: "User id", "aria-label": "User id" });
  return [
    heading("One visitor", "Give the id that your events carry. In an access log it is the address, a space and the user agent.",
      form(field, "Look up")),
    user ? profile(user, summary)
      : card(null, null, empty(route.user
        ? "No visitor has this id, or they were forgotten or erased."
        : "navtropy keeps only a hash of each id, so it cannot list them.")),
  ];
}

const profile = (user, summary) => [
  card(null, null, figures(
    ["Their own entropy", bits(user.entropy), user.entropy != null
      && `like ${choices(user.entropy)} equally likely links; the mean visitor has ${bits(summary.user_entropy_mean)}`],
    ["Clicks", count(user.clicks), !user.convergence.converged && "few, so their entropy reads low"],
    ["Sessions", count(user.sessions), user.session_open && "one is open now"],
    ["Last click", moment(user.last_click)],
    user.group != null && ["Group", html.a({ href: href("groups") }, `Group #${user.group}`)],
  )),
  columns(
    card("Their pages", null, table(user.top_pages, [
      ["Page", (row) => page(row.page)],
      ["Share of their views", (row) => share(row.rank)],
    ], "None yet.")),
    card(user.session_open ? "Likely next step" : "Likely next entry", "By what the site's visitors do.", table(user.prediction.next, [
      ["Step", (row) => trail([...user.prediction.context.slice(-1), row.page])],
      ["Chance", (row) => share(row.probability)],
    ], "Not known yet.")),
  ),
  card("Pages that may interest them", "They have not seen these, and visitors like them have.", table(user.recommended.slice(0, 5), [
    ["Page", (row) => page(row.page)],
    ["Share of like visitors", (row) => percent(row.score)],
  ], "None yet.")),
];

export default { name: "visitor", title: "Visitor", key: "9", offered: () => !offline, render };
