// What stays around every view: the pickers, the tabs, the theme and the keys.

import { offline } from "./api.js";
import { html, patch } from "./dom.js";
import * as format from "./format.js";
import { RANGES, bounds } from "./period.js";
import { amended, go, href } from "./route.js";
import { urgent } from "./shifts.js";
import { pulse } from "./status.js";

export const $ = (selector) => document.querySelector(selector);

function offer(select, options, chosen) {
  patch(select, options.map(([value, label]) => html.option({ value }, label)));
  if (select.value !== chosen) select.value = chosen;
}

export function drawFrame(views, view, context) {
  const { sites, site, alerts, period, now } = context;
  const active = offline ? [] : urgent(alerts);
  const troubled = new Set(active.map((alert) => alert.site));
  offer($("#site"), sites.map(({ name }) => [name, troubled.has(name) ? `${name} (alert)` : name]), site);
  $("#site").hidden = site == null || view.name === "sites";
  $("#site").onchange = (event) => go(href(view.name, { site: event.target.value }));

  const ranges = Object.entries(RANGES).map(([range, [label]]) => [range, label]);
  const timed = view.timed?.() ?? false;
  offer($("#range"), timed ? [...ranges, ["custom", "Chosen times"]] : [["", "All time"]], timed ? period.range : "");
  $("#range").hidden = site == null || !view.timed;
  $("#range").disabled = !timed || (offline && view.name !== "overview");
  $("#range").onchange = ({ target: { value } }) =>
    go(amended(value === "custom" ? { range: null, ...bounds(period) } : { range: value, start: null, end: null }));

  patch($("nav"), views.map(({ name, title, key }) =>
    html.a(
      { href: href(name), "aria-current": name === view.name && "page", "aria-keyshortcuts": key },
      title,
      name === "alerts" && active.length > 0 && html.span({ class: "badge" }, active.length),
    )));

  showPulse(...pulse(context));
  const keys = views.map(({ key }) => key);
  patch(
    $("#keys"),
    `Times are in ${format.zone(now)}.`,
    html.span({ class: "wide-only" }, ` Keys: ${keys[0]} to ${keys.at(-1)} for the views, s for the site, t for the theme.`),
  );
  document.title = [active.length ? `(${active.length}) ${view.title}` : view.title, site, "navtropy"]
    .filter(Boolean).join(" · ");
}

function showPulse(tone, words) {
  $("#pulse").className = tone;
  patch($("#pulse"), words);
}

/** Figures that have stopped moving must not pass for calm. */
export function showLost(error) {
  $("#lost").hidden = error == null;
  if (error == null) return;
  patch($("#lost"), `${error.message}. What you see may be out of date.`);
  showPulse("doubt", "Not connected");
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
  localStorage.setItem("navtropy-theme", root.theme);
}

export function wireFrame() {
  document.documentElement.dataset.theme = localStorage.getItem("navtropy-theme") ?? "";
  $("#theme").onclick = switchTheme;
  $("#skip").onclick = () => $("main").focus();
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
    const tab = [...$("nav").children].find((link) => link.ariaKeyShortcuts === event.key);
    if (event.key === "t") switchTheme();
    else if (event.key === "s") $("#site").focus();
    else if (tab) tab.click();
    else return;
    event.preventDefault();
  });
}
