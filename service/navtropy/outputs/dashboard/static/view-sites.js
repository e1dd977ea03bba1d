// All sites at a glance, those in trouble first.

import { offline } from "./api.js";
import { html } from "./dom.js";
import { count, moment, plural } from "./format.js";
import { card, heading, state, table } from "./parts.js";
import { amended, href } from "./route.js";
import { alertAddress, urgent } from "./shifts.js";
import { impairment, status, statusVerdict } from "./status.js";

const FEW = 100;
const TONES = ["shift", "doubt"];

function render(context) {
  const { sites, alerts, route } = context;
  const order = (row) => [...TONES, row.tone].indexOf(row.tone) - 0.5 * (row.alert != null);
  const rows = sites.map((site) => ({ site, ...status(context, site) })).sort((a, b) => order(a) - order(b));
  const alerting = rows.filter((row) => row.alert).length;
  const lost = ({ name }) =>
    (offline ? alerts : urgent(alerts)).reduce((total, alert) => total + (alert.site === name) * alert.visitors_lost, 0);
  return [
    impairment(context) && statusVerdict(impairment(context)),
    heading(plural(sites.length, "site"), !offline && (alerting ? `Alerts are open on ${count(alerting)}.` : "No site has an open alert.")),
    card(null, null, table(route.all ? rows : rows.slice(0, FEW), [
      ["Site", ({ site, title, alert }) => [
        html.a({ href: href("overview", { site: site.name }) }, html.strong(site.name)),
        html.small(alert ? html.a({ href: alertAddress(alert) }, title) : title),
      ]],
      ["State", ({ tone, label }) => state(tone, label.split(",")[0])],
      ["Visitors lost", ({ site }) => (lost(site) ? count(lost(site)) : "–")],
      ["Clicks in all", ({ site }) => count(site.clicks), { wide: true }],
      ["Last click", ({ site }) => html.span({ class: "soft" }, moment(site.last_click)), { wide: true }],
    ])),
    !route.all && rows.length > FEW && html.p(html.a({ href: amended({ all: 1 }) }, `Show all ${count(rows.length)}`)),
  ];
}

export default { name: "sites", title: "Sites", key: "0", offered: ({ sites }) => sites.length > 1, render };
