// The first screen: is navigation normal, and if not, what changed and since when?

import { offline } from "./api.js";
import { html } from "./dom.js";
import { bits, count, moment, percent, plural } from "./format.js";
import { entropySentence, historyCard, series, toPresent } from "./history.js";
import { button, card, figures, form, meter, page, table, verdict } from "./parts.js";
import { inUtc, periodFields } from "./period.js";
import { href } from "./route.js";
import * as shifts from "./shifts.js";

const { a, code, div, p } = html;

async function render(context) {
  const { ask, site, period, now } = context;
  const [summary, points, pages] = await Promise.all([ask(), series(context, period), ask("/pages")]);
  const alerts = context.alerts.filter((alert) => shifts.concerns(alert, site));
  const inPeriod = alerts.filter((alert) => shifts.overlaps(alert, period));
  const history = historyCard(context, toPresent(points, summary, context), period, entropySentence(summary), true);
  return [
    judge(context, summary, alerts),
    elsewhere(context),
    period.range === "custom" && form(periodFields(period), "Show", inUtc),
    chartAndPages(history, pages),
    card(null, null, figures(
      ["Clicks", count(summary.clicks)],
      ["Sessions", count(summary.sessions)],
      ["Users", count(summary.users)],
      ["Pages", count(summary.pages)],
      ["Entropy of all time", bits(summary.entropy)],
    )),
    inPeriod.length > 0 && card("Alerts in this period", null,
      shifts.alertList(inPeriod.slice(0, 3), now), a({ href: href("alerts") }, "All alerts")),
  ];
}

const chartAndPages = (history, pages) =>
  div({ class: "columns leading" }, history,
    card("Top pages", null, table(pages.slice(0, 8), [
      ["Page", (row) => page(row.page, 27)],
      ["All time", (row) => percent(row.rank)],
    ], "No pages yet."), a({ href: href("pages") }, "All pages")));

function judge({ now, catchingUp, input }, { learning }, alerts) {
  const active = alerts.filter((alert) => !alert.ended);
  if (active.length) return alarm(active, now);
  if (input.sources.some((source) => !source.reachable)) {
    return verdict("doubt", "Unknown", "A source cannot be reached", [
      p("Without its clicks nothing can be said about the present."),
      button(href("input"), "See the sources", true),
    ]);
  }
  if (catchingUp) {
    return verdict("doubt", "Catching up", "Still reading the backlog",
      p(`Clicks up to ${moment(now)} are counted. Nothing can be said about the present yet.`));
  }
  if (!learning.ready) {
    const progress = `${percent(learning.progress)} of the history that alerts need`;
    const [title, note] = offline
      ? ["Too little history to look for shifts", `The input holds ${progress}.`]
      : ["Learning what is normal", `navtropy has ${progress}. The figures below are already live.`];
    return verdict("neutral", "Learning", title, [p(note), meter(learning.progress)]);
  }
  if (offline && alerts.length) {
    return verdict("doubt", "Shifts found", `${plural(alerts.length, "alert")} would have fired`, [
      p(`The latest: ${alerts[0].summary}`),
      button(href("alerts"), "See the alerts", true),
    ]);
  }
  return verdict("calm", "Normal", offline ? "No shifts found" : "Navigation is normal",
    p("No link's use has changed by more than chance explains.",
      alerts.length > 0 && ` The last alert ended ${moment(alerts[0].ended)}.`));
}

const alarm = ([alert, ...more], now) =>
  shifts.alertVerdict(alert, now, [
    button(shifts.alertAddress(alert), alert.evidence.length ? "See the evidence" : "See the alert", true),
    shifts.faultyPage(alert) && button(shifts.pathsAddress(alert, now), "See the paths"),
    more.length > 0 && button(href("alerts"), `${count(more.length)} more active`),
  ]);

function elsewhere({ alerts, site }) {
  const others = alerts.filter((alert) => !alert.ended && !shifts.concerns(alert, site));
  return others.length > 0 && p({ class: "soft" }, "Active on other sites: ",
    others.slice(0, 5).map((alert, at) => [at > 0 && ", ", a({ href: shifts.alertAddress(alert) }, alert.site)]),
    others.length > 5 && ` and ${count(others.length - 5)} more`);
}

function withoutSite(context) {
  const { input, alerts, now, period } = context;
  const active = alerts.filter((alert) => !alert.ended);
  const note = input.lines > input.held
    ? [`${plural(input.lines, "record")} read, and no page view among them. `, code("navtropy check FILE"), " says why."]
    : "This page fills in a few seconds after the first one arrives.";
  return [
    active.length
      ? alarm(active, now)
      : verdict("neutral", "Waiting", "No clicks yet", [p(note), button(href("input"), "See the input")]),
    chartAndPages(historyCard(context, [], period, entropySentence({})), []),
  ];
}

export default { name: "overview", title: "Overview", timed: () => true, render, withoutSite };
