// Alerts and their evidence in words and tables.

import { offline } from "./api.js";
import { html } from "./dom.js";
import { count, moment, span } from "./format.js";
import { OUTSIDE, empty, share, state, table, trail, verdict } from "./parts.js";
import { bounds } from "./period.js";
import { href } from "./route.js";

const onset = (alert) => Date.parse(alert.began);
export const extent = (alert, now) => ({ start: onset(alert), end: Date.parse(alert.ended) || now });
const length = (alert, now) => span(extent(alert, now).end - onset(alert));
export const overlaps = (alert, { start, end }) => onset(alert) <= end && !(Date.parse(alert.ended) < start);
export const concerns = (alert, site) => alert.site == null || alert.site === site;
export const alertAddress = (alert) => href("alerts", { ...(alert.site && { site: alert.site }), id: alert.id });

/** The page whose links changed most, where the alert is about one. */
export function faultyPage(alert) {
  const name = alert.kind === "transition" ? alert.evidence[0]?.from : null;
  return name === OUTSIDE ? null : name;
}

export function headline(alert) {
  if (alert.kind === "silence") return `Clicks stopped arriving from ${alert.site ?? alert.source}`;
  const name = faultyPage(alert);
  return name ? `Navigation changed on ${name}` : "Navigation changed across the site";
}

function standing(alert) {
  if (!alert.ended) return ["shift", offline ? "Still open at the end" : "Active"];
  return alert.accepted ? ["neutral", "Accepted as the new normal"] : ["calm", "Resolved"];
}

function timing(alert, now) {
  const raised = `The alert was raised ${moment(alert.started)}.`;
  return alert.ended
    ? `From about ${moment(onset(alert))}, for ${length(alert, now)}. ${raised}`
    : `Since about ${moment(onset(alert))} (${length(alert, now)}). ${raised}`;
}

/** The alert as the first thing on a screen, with its strongest evidence as one large figure. */
export function alertVerdict(alert, now, actions) {
  const [link] = alert.kind === "transition" ? alert.evidence : [];
  const whole = (value) => `${count(100 * value)}%`;
  return verdict(...standing(alert), headline(alert), [
    alert.summary.split("; ").map((clause) => html.p({ class: "lead" }, clause)),
    html.p(timing(alert, now)),
    html.div({ class: "controls" }, actions),
  ], link && html.div({ class: "swing wide-only" },
    html.strong(html.span(`${whole(link.before)} → `), whole(link.after)),
    trail([link.from, link.to])));
}

export function alertList(alerts, now, whenEmpty, withSite) {
  if (!alerts.length) return empty(whenEmpty);
  return html.ul({ class: "rows" }, alerts.map((alert) =>
    html.li(html.a(
      { href: alertAddress(alert) },
      html.div({ class: "heading" }, html.div(html.strong(withSite && `${alert.site}: `, headline(alert))), state(...standing(alert))),
      html.p({ class: "soft" }, alert.summary),
      html.small(`${moment(onset(alert))} · ${length(alert, now)}`),
    ))));
}

export const EVIDENCE_NOTE = "Of the visitors on a page, the share who took each link. Strongest first.";

export const evidenceTable = (evidence, whenEmpty) =>
  table(evidence, [
    ["Link", (row) => trail([row.from, row.to])],
    ["Before", (row) => html.span({ class: "earlier" }, share(row.before))],
    ["After", (row) => share(row.after)],
    ["Change", (row) => (row.after > row.before ? "▲ rose" : "▼ fell"), { wide: true }],
    ["Seen", (row) => html.span({ class: "soft" }, `${count(row.count)} of ${count(row.total)}`)],
  ], whenEmpty);

export const pathsAddress = (alert, now) =>
  href("flow", {
    page: faultyPage(alert),
    ...(!offline && { scope: "period", range: null, ...bounds(extent(alert, now)) }),
  });
