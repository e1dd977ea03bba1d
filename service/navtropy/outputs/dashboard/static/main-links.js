// The site's main links, each with its state and how soon a break would be noticed.

import { html } from "./dom.js";
import { MINUTE, count, percent, plural, span } from "./format.js";
import { card, state, table, trail } from "./parts.js";
import { amended } from "./route.js";
import { alertAddress } from "./shifts.js";

const FEW = 8;
const STATES = {
  changed: ["shift", "Changed"], normal: ["calm", "Normal"], minor: ["quiet", "Not pushed"], learning: ["quiet", "Not tested"],
};

/** While `current` is false, nothing is known of the present, so no link is called normal. */
export function mainLinksCard({ route, site }, links, current) {
  const changedFirst = links.toSorted((a, b) => (b.state === "changed") - (a.state === "changed"));
  const linkState = (link) => {
    const shown = link.state === "normal" && !current ? state("quiet", "Tested") : state(...STATES[link.state]);
    return link.alert ? html.a({ href: alertAddress({ site, id: link.alert }) }, shown) : shown;
  };
  const noticed = (link) => link.minutes_to_notice == null ? "–"
    : [span(Math.max(1, link.minutes_to_notice) * MINUTE), html.small(`or ${plural(Math.ceil(link.visitors_to_notice), "visitor")}`)];
  return card(
    "Main links",
    "How much time, at the site's mean traffic, or how many lost visitors a total break would take to raise an alert. One that leaves errors is noticed sooner.",
    table(route.links ? changedFirst : changedFirst.slice(0, FEW), [
      ["Link", (link) => trail([link.from, link.to])],
      ["Usual share", (link) => (link.low == null ? percent(link.share) : `${percent(link.low)} to ${percent(link.high)}`), { wide: true }],
      ["Visitors a day", (link) => (link.visitors_per_day < 1 ? "under 1" : count(link.visitors_per_day)), { wide: true }],
      ["State", linkState],
      ["Noticed after", noticed],
    ], "No link has enough visitors yet."),
    links.length > FEW && html.a({ href: amended({ links: route.links ? null : "all" }) },
      route.links ? "Show fewer" : `Show the busiest ${count(links.length)}`),
  );
}
