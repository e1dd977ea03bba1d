// Alerts and their evidence in words and tables.

import { askedAbout, offline } from "./api.js";
import { html } from "./dom.js";
import { MINUTE, count, moment, pageName, percent, period, plural, sentence, span } from "./format.js";
import { OUTSIDE, button, empty, figures, share, state, table, trail, verdict } from "./parts.js";
import { bounds } from "./period.js";
import { href } from "./route.js";

const SEVERITIES = { critical: ["shift", "Critical"], warning: ["doubt", "Warning"], info: ["quiet", "Explained"] };
const rank = (alert) => Object.keys(SEVERITIES).indexOf(alert.severity);
const onset = (alert) => Date.parse(alert.began);

/** An alert stays open for a calm while after its change has ended, and that is no part of it. */
const finish = (alert) => Date.parse(alert.ended && (alert.counted_until ?? alert.ended));
const aboutNavtropy = (alert) => alert.site == null || alert.kind === "health";

export function extent(alert, { now, wallClock }) {
  const end = finish(alert) || (aboutNavtropy(alert) ? wallClock : now);
  return { start: onset(alert), end: Math.max(end, onset(alert) + MINUTE) };
}

const length = (alert, context) => span(extent(alert, context).end - onset(alert));
export const overlaps = (alert, { start, end }) => onset(alert) <= end && !(finish(alert) < start);
export const concerns = (alert, site) => alert.site == null || alert.site === site;
export const alertAddress = (alert) => href("alerts", { ...(alert.site && { site: alert.site }), id: alert.id });

/** The open alerts that someone should look at, the costliest first. */
export const urgent = (alerts) =>
  alerts.filter((alert) => !alert.ended && alert.severity !== "info").sort((a, b) =>
    !!a.muted_until - !!b.muted_until || rank(a) - rank(b)
    || b.goals_lost - a.goals_lost || b.visitors_lost - a.visitors_lost);

export const faultyLink = (alert) => (alert.kind === "transition" ? alert.evidence[0] : null);

export function headline(alert) {
  const [link, [error]] = [faultyLink(alert), alert.errors];
  if (alert.kind === "health") return `navtropy could not do its job${alert.site ? ` for ${alert.site}` : ""}`;
  if (alert.kind === "silence") return `Clicks stopped arriving from ${alert.site ?? alert.source}`;
  if (error?.status < 400) return `A redirect loop at ${error.path}`;
  if (error) return `${error.method} ${error.path} answers ${error.status}`;
  if (!link) return "Visitors wander more across the site";
  if (link.from === OUTSIDE) return `${link.after > link.before ? "More" : "Fewer"} visitors enter at ${pageName(link.to)}`;
  const [from, rose] = [pageName(link.from), link.after > link.before];
  if (link.to === OUTSIDE) return `${rose ? "More" : "Fewer"} visitors leave the site at ${from}`;
  return `${rose ? "More" : "Fewer"} visitors go from ${from} to ${pageName(link.to)}`;
}

const details = (alert) => sentence(alert.summary).replace(`${headline(alert)}. `, "");

export function standing(alert) {
  const [tone, severity] = SEVERITIES[alert.severity];
  if (alert.accepted) return ["quiet", "Accepted as the new normal"];
  if (alert.ended) return alert.severity === "info" ? ["quiet", "Ended"] : ["calm", "Resolved"];
  if (offline) return [tone, `${severity}, still open at the end`];
  return [tone, alert.muted_until ? `${severity}, muted until ${moment(alert.muted_until)}` : severity];
}

function markerNote(marker, alert) {
  const lead = onset(alert) - Date.parse(marker.time);
  return Math.abs(lead) < MINUTE ? "as it began" : `${span(Math.abs(lead))} ${lead > 0 ? "before" : "after"} it began`;
}

function facts(alert, context) {
  const { start, end } = extent(alert, context);
  const [marker] = alert.markers;
  return figures(
    alert.visitors_lost > 0 && ["Visitors lost", count(alert.visitors_lost),
      alert.goals_lost >= 0.5 ? `and ${plural(Math.round(alert.goals_lost), "goal")}` : null],
    alert.ended
      ? ["Lasted", length(alert, context), `about ${period(start, end)}`]
      : ["So far", length(alert, context), `since about ${moment(start)}`],
    ["transition", "entropy"].includes(alert.kind) && ["Who", alert.segment ?? "Everyone"],
    marker && ["Nearest marker", marker.text, markerNote(marker, alert)],
  );
}

/** The alert as the first thing on a screen: its cause and cost, and its link as one large figure. */
export function alertVerdict(alert, context, actions) {
  const link = faultyLink(alert);
  return verdict(...standing(alert), headline(alert), [
    html.p({ class: "lead" }, details(alert)),
    facts(alert, context),
    html.div({ class: "controls" }, actions),
  ], link && html.div({ class: "swing wide-only" },
    html.strong(html.span(`${percent(link.before)} → `), percent(link.after)),
    trail([link.from, link.to])));
}

export function alertList(alerts, context, whenEmpty, withSite) {
  if (!alerts.length) return empty(whenEmpty);
  return html.ul({ class: "rows" }, alerts.map((alert) =>
    html.li(html.a(
      { href: alertAddress(alert) },
      html.div({ class: "heading" }, html.div(html.strong(withSite && `${alert.site}: `, headline(alert))), state(...standing(alert))),
      html.p({ class: "soft" }, details(alert)),
      html.small(moment(onset(alert)), " · ", length(alert, context),
        alert.visitors_lost > 0 && ` · ${plural(alert.visitors_lost, "visitor")} lost`),
    ))));
}

/** Explained changes take a line each, and no colour. */
export const quietList = (alerts) =>
  html.ul({ class: "rows quiet" }, alerts.map((alert) =>
    html.li(html.a({ href: alertAddress(alert) }, html.small(moment(onset(alert))), " ", sentence(alert.summary)))));

export const evidenceTable = (evidence, whenEmpty) =>
  table(evidence, [
    ["Link", (row) => [trail([row.from, row.to]), row.since && html.small(period(row.since, row.until))]],
    ["Before", (row) => html.span({ class: "earlier" }, share(row.before))],
    ["After", (row) => share(row.after)],
    ["Change", (row) => (row.after > row.before ? "▲ rose" : "▼ fell"), { wide: true }],
    ["Counted", (row) => html.span({ class: "soft" }, `${count(row.count)} of ${count(row.total)}`)],
  ], whenEmpty);

/** Leads to the paths through the alert's page while it lasted. */
export function pathsButton(alert, context) {
  const params = offline
    ? askedAbout(alert, "/flow")
    : alert.page && alert.page !== OUTSIDE && { page: alert.page, ...bounds(extent(alert, context)), segment: alert.segment };
  return params && button(href("flow", { ...params, scope: "period", range: null }), "See the paths");
}
