// The first screen: is navigation normal, and if not, what changed and since when?

import { offline } from "./api.js";
import { html } from "./dom.js";
import { count, decimal, moment, percent, plural } from "./format.js";
import { entropySentence, historyCard, series } from "./history.js";
import { button, card, columns, figures, form, meter, page, share, table, verdict } from "./parts.js";
import { inUtc, periodFields } from "./period.js";
import { href } from "./route.js";
import * as shifts from "./shifts.js";

const { a, code, div, p } = html;

async function render(context) {
  const { ask, site, period, now } = context;
  const [summary, points, pages] = await Promise.all([ask(), series(context, period), ask("/pages")]);
  const alerts = context.alerts.filter((alert) => shifts.concerns(alert, site));
  const inPeriod = alerts.filter((alert) => shifts.overlaps(alert, period));
  return [
    judge(context, summary, alerts),
    elsewhere(context),
    period.range === "custom" && form(periodFields(period), "Show", inUtc),
    historyCard(context, points, period, entropySentence(summary), true),
    columns(
      card("Top pages", "Share of all views", table(pages.slice(0, 8), [
        ["Page", (row) => page(row.page)],
        ["Views", (row) => share(row.rank, pages[0].rank)],
      ], "No pages yet."), a({ href: href("pages") }, "All pages")),
      card("Alerts", "In this period",
        shifts.alertList(inPeriod.slice(0, 3), now, "None."), a({ href: href("alerts") }, "All alerts")),
    ),
    card(null, null, figures(
      ["Clicks", count(summary.clicks)],
      ["Sessions", count(summary.sessions)],
      ["Users", count(summary.users)],
      ["Pages", count(summary.pages)],
      ["Entropy of all time", summary.entropy == null ? "–" : `${decimal(summary.entropy)} bits`],
    )),
  ];
}

function judge({ now, catchingUp, input }, { learning }, alerts) {
  const active = alerts.filter((alert) => !alert.ended);
  if (active.length) return alarm(active, now);
  if (catchingUp) {
    return verdict("doubt", "Catching up", "Still reading the backlog",
      p(`Clicks up to ${moment(now)} are counted. Nothing can be said about the present yet.`));
  }
  if (input.sources.some((source) => !source.reachable)) {
    return verdict("doubt", "Unknown", "A source cannot be reached",
      p("Without its clicks nothing can be said about the present."),
      div({ class: "controls" }, button(href("input"), "See the sources", true)));
  }
  if (!learning.ready) {
    const progress = `${percent(learning.progress)} of the history that alerts need`;
    return verdict("neutral", "Learning", offline ? "Too little history to look for shifts" : "Learning what is normal",
      p(offline ? `These files hold ${progress}.` : `navtropy has ${progress}. The figures below are already live.`),
      meter(learning.progress));
  }
  if (offline && alerts.length) {
    return verdict("doubt", "Shifts found", `${plural(alerts.length, "alert")} would have fired`,
      p(`The latest: ${alerts[0].summary}`),
      div({ class: "controls" }, button(href("alerts"), "See the alerts", true)));
  }
  return verdict("calm", "Normal", offline ? "No shifts found" : "Navigation is normal",
    p("Visitors take each link about as often as they usually do.",
      alerts.length > 0 && ` The last alert ended ${moment(alerts[0].ended)}.`));
}

function alarm([alert, ...more], now) {
  const faulty = shifts.faultyPage(alert);
  return verdict("shift", shifts.standing(alert)[1], shifts.headline(alert),
    p({ class: "lead" }, alert.summary),
    p(shifts.timing(alert, now)),
    div({ class: "controls" },
      button(shifts.alertAddress(alert), "See the evidence", true),
      faulty && button(shifts.pathsAddress(alert, now), "See the paths"),
      more.length > 0 && button(href("alerts"), `${count(more.length)} more active`)));
}

function elsewhere({ alerts, site }) {
  const others = alerts.filter((alert) => !alert.ended && !shifts.concerns(alert, site));
  return others.length > 0 && p({ class: "soft" }, "Active on other sites: ",
    others.slice(0, 5).map((alert, at) => [at > 0 && ", ", a({ href: shifts.alertAddress(alert) }, alert.site)]),
    others.length > 5 && ` and ${count(others.length - 5)} more`);
}

function withoutSite(context) {
  const { input, alerts, now, period } = context;
  const active = alerts.filter((alert) => !alert.ended);
  return [
    active.length ? alarm(active, now) : verdict("neutral", "Waiting", "No clicks yet",
      input.lines
        ? p(`${plural(input.lines, "record")} read, and none counted as a page view so far. `,
          code("navtropy check FILE"), " explains how a log is read.")
        : p("Nothing has been read. This page fills in within seconds of the first click."),
      div({ class: "controls" }, button(href("input"), "See the input"))),
    historyCard(context, [], period, entropySentence({}), false),
    card("Top pages", null, table([], [], "No pages yet.")),
  ];
}

export default { name: "overview", title: "Overview", timed: () => true, render, withoutSite };
