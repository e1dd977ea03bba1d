// The first screen: is navigation normal, and if not, what broke and what is it costing?

import { mutesCard } from "./actions.js";
import { offline } from "./api.js";
import { html } from "./dom.js";
import { bits, count, percent, plural } from "./format.js";
import { entropySentence, historyCard, series, toPresent } from "./history.js";
import { mainLinksCard } from "./main-links.js";
import { button, card, figures, form, page, table } from "./parts.js";
import { inUtc, periodFields } from "./period.js";
import { href } from "./route.js";
import * as shifts from "./shifts.js";
import { impairment, status, statusVerdict } from "./status.js";

const { a, div, p } = html;

async function render(context) {
  const { ask, site, period } = context;
  const [summary, points, pages, links] = await Promise.all([ask(), series(context, period), ask("/pages"), ask("/coverage")]);
  const present = status(context, context.listed ?? { name: site, ...summary });
  const inPeriod = context.alerts.filter((alert) => shifts.concerns(alert, site) && shifts.overlaps(alert, period));
  const [explained, alerts] = [true, false].map((info) => inPeriod.filter((alert) => (alert.severity === "info") === info));
  const history = historyCard(context, toPresent(points, summary, context), period, entropySentence(summary), true);
  return [
    present.alert ? [impairment(context) && statusVerdict(impairment(context)), alarm(present.alert, context)] : statusVerdict(present),
    elsewhere(context),
    mutesCard(context),
    period.range === "custom" && form(periodFields(period), "Show", inUtc),
    chartAndPages(history, pages),
    mainLinksCard(context, links, !offline && !impairment(context) && (present.tone === "calm" || present.alert?.kind === "transition")),
    alerts.length > 0 && card("Alerts in this period", null,
      shifts.alertList(alerts.slice(0, 3), context), a({ href: href("alerts") }, "All alerts")),
    explained.length > 0 && card("Explained changes", "They page nobody.", shifts.quietList(explained.slice(0, 5)),
      explained.length > 5 && a({ href: href("alerts") }, "All changes")),
    card("Over all time", null, figures(
      ["Clicks", count(summary.clicks)],
      ["Sessions", count(summary.sessions)],
      ["Visitors", count(summary.users), !offline && "less those forgotten as idle"],
      ["Pages", count(summary.pages)],
      ["Entropy", bits(summary.entropy)],
    )),
  ];
}

const chartAndPages = (history, pages) =>
  div({ class: "columns leading", "data-key": "chart" }, history,
    card("Top pages", null, table(pages.slice(0, 8), [
      ["Page", (row) => page(row.page, 27)],
      ["All time", (row) => percent(row.rank)],
    ], "No pages yet."), a({ href: href("pages") }, "All pages")));

function alarm(alert, context) {
  const more = shifts.urgent(context.alerts).filter((other) => shifts.concerns(other, context.site)).length - 1;
  return shifts.alertVerdict(alert, context, [
    button(shifts.alertAddress(alert), "See the alert", true),
    shifts.pathsButton(alert, context),
    more > 0 && button(href("alerts"), `${count(more)} more open`),
  ]);
}

function elsewhere({ alerts, site }) {
  const others = new Set(shifts.urgent(alerts).filter((alert) => !shifts.concerns(alert, site)).map((alert) => alert.site));
  return !offline && others.size > 0
    && p({ class: "soft" }, a({ href: href("sites") }, `Alerts are open on ${plural(others.size, "other site")}.`));
}

function waiting({ held, lines }) {
  const note = held > 0 ? `${plural(held, "click")} being put in order will be counted in a few seconds.`
    : lines > 0 ? `${plural(lines, "record")} read, and no page view among them.`
    : "This page fills in a few seconds after the first one arrives.";
  return { tone: "neutral", label: "Waiting", title: held > 0 ? "The first clicks have arrived" : "No clicks yet", notes: [note], next: "input" };
}

const withoutSite = (context) => [
  statusVerdict(impairment(context) || waiting(context.input)),
  chartAndPages(historyCard(context, [], context.period, entropySentence({})), []),
];

export default { name: "overview", title: "Overview", key: "1", timed: () => true, render, withoutSite };
