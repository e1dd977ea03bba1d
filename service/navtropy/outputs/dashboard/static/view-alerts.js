// Every alert, and one alert's cause, cost and evidence.

import { alertActions, mutesCard } from "./actions.js";
import { Refusal, askedAbout, offline, orNothing } from "./api.js";
import { html } from "./dom.js";
import { HOUR, count, iso, moment } from "./format.js";
import { historyCard, series } from "./history.js";
import { linkCard } from "./link-chart.js";
import { button, card, heading, table } from "./parts.js";
import { bounds } from "./period.js";
import { href } from "./route.js";
import * as shifts from "./shifts.js";

function list(context) {
  const { alerts, site } = context;
  const own = alerts.filter((alert) => shifts.concerns(alert, site));
  const ended = own.filter((alert) => alert.ended && alert.severity !== "info");
  const explained = own.filter((alert) => alert.severity === "info");
  const others = shifts.urgent(alerts).filter((alert) => !shifts.concerns(alert, site));
  return [
    heading("Alerts", "One alert for each cause. Those that are open come first, the costliest at the top."),
    card(null, null, shifts.alertList([...shifts.urgent(own), ...ended], context, "No alerts.")),
    mutesCard(context),
    others.length > 0 && card("Open on other sites", null, shifts.alertList(others, context, "", true)),
    explained.length > 0 && card("Explained changes", "Such as a campaign, a new page or a rename. They page nobody.",
      shifts.quietList(explained)),
  ];
}

/** The steps of a segment are kept for less time than the counts of everyone, which then stand in. */
async function linkHistory({ ask }, alert, around) {
  if (offline) return askedAbout(alert, "/link") && ask("/link", askedAbout(alert, "/link"));
  const { from, to } = shifts.faultyLink(alert);
  const params = { from, to, ...bounds(around), usual_until: iso(alert.began) };
  const own = alert.segment && await orNothing(ask("/link", { ...params, segment: alert.segment }));
  return own?.usual == null ? orNothing(ask("/link", params)) : own;
}

async function chartCard(alert, context) {
  if (alert.site == null || alert.kind === "health") return null;
  const during = shifts.extent(alert, context);
  const margin = Math.max(3 * HOUR, during.end - during.start);
  const around = { start: during.start - margin, end: Math.min(context.now, during.end + margin) };
  const history = shifts.faultyLink(alert) && await linkHistory(context, alert, around);
  if (history) return linkCard(context, history, around);
  return historyCard(context, await series(context, around, offline && askedAbout(alert, "/series")), around);
}

function compareButton(alert, context) {
  const params = offline ? askedAbout(alert, "/compare") : ["transition", "entropy"].includes(alert.kind) && {
    ...bounds(shifts.extent(alert, context), "after_"),
    segment: alert.segment,
    level: alert.evidence.some((link) => `${link.from}${link.to}`.includes("*")) ? "family" : null,
  };
  return params && button(href("compare", params), "Compare with before");
}

async function detail(context) {
  const alert = context.alerts.find(({ id }) => id === context.route.id);
  if (!alert) throw new Refusal("This alert is no longer kept");
  // A link in a message may name the alert alone.
  if (alert.site != null && alert.site !== context.site) return location.replace(shifts.alertAddress(alert));
  return [
    shifts.alertVerdict(alert, context, [
      shifts.pathsButton(alert, context),
      compareButton(alert, context),
      ["silence", "health"].includes(alert.kind) && button(href("input"), "See the sources"),
      alertActions(alert, context),
    ]),
    await chartCard(alert, context),
    alert.errors.length > 0 && card("Failed requests", `Since ${moment(alert.began)}.`, table(alert.errors, [
      ["Request", (error) => html.code(`${error.method} ${error.path}`)],
      ["Answer", (error) => (error.status < 400 ? `${error.status}, in a loop` : error.status)],
      ["Visitors", (error) => count(error.visitors)],
    ])),
    alert.evidence.length > 0 && card("Evidence",
      "Of the visitors on a page in the time stated, the share who took each link. The link at fault comes first.",
      shifts.evidenceTable(alert.evidence)),
    html.p({ class: "soft" }, `The alert was raised ${moment(alert.started)}`, alert.ended && `, and closed ${moment(alert.ended)}`, "."),
  ];
}

const render = (context) => (context.route.id ? detail(context) : list(context));

export default { name: "alerts", title: "Alerts", key: "2", render, withoutSite: render };
