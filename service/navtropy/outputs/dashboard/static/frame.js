// What stays around every view: the pickers, the tabs, the theme and the keys.

import { offline } from "./api.js";
import { html } from "./dom.js";
import * as format from "./format.js";
import { RANGES, bounds } from "./period.js";
import { amended, go, href } from "./route.js";

export const $ = (selector) => document.querySelector(selector);

/** Leaves the page alone when nothing changed, so that an open menu or a focused link survives. */
function update(parent, ...children) {
  const draft = parent.cloneNode();
  draft.append(...children);
  if (!draft.isEqualNode(parent)) parent.replaceChildren(...children);
}

function offer(select, options, chosen) {
  update(select, ...options.map(([value, label]) => html.option({ value }, label)));
  select.value = chosen;
}

export function drawFrame(views, view, { sites, site, alerts, period, now, catchingUp }) {
  const active = alerts.filter((alert) => !alert.ended && !offline);
  const troubled = new Set(active.map((alert) => alert.site));
  offer($("#site"), sites.map((name) => [name, troubled.has(name) ? `${name} (alert)` : name]), site);
  $("#site").hidden = site == null;
  $("#range").hidden = site == null || !view.timed;
  $("#site").onchange = (event) => go(href(view.name, { site: event.target.value }));

  const ranges = Object.entries(RANGES).map(([range, [label]]) => [range, label]);
  const timed = view.timed?.() ?? false;
  offer($("#range"), timed ? [...ranges, ["custom", "Chosen times"]] : [["", "All time"]], timed ? period.range : "");
  $("#range").disabled = !timed;
  $("#range").onchange = ({ target: { value } }) =>
    go(amended(value === "custom" ? { range: null, ...bounds(period) } : { range: value, start: null, end: null }));

  update($("nav"), ...views.map(({ name, title }) =>
    html.a(
      { href: href(name), "aria-current": name === view.name && "page" },
      title,
      name === "alerts" && active.length > 0 && html.span({ class: "badge" }, active.length),
    )));

  const [tone, pulse] = offline ? ["", "Saved report"] : catchingUp ? ["doubt", "Catching up"] : ["calm", "Live"];
  const time = format.date(now) === format.date(Date.now()) ? format.clock(now) : format.date(now);
  Object.assign($("#pulse"), { className: tone, textContent: site == null ? pulse : `${pulse} · ${time}` });
  update(
    $("footer"),
    `Times are in ${format.zone(now)}.`,
    html.span({ class: "wide-only" }, ` Keys: 1 to ${views.length} for the views, s for the site, t for the theme.`),
  );
  document.title = [active.length ? `(${active.length}) ${view.title}` : view.title, site, "navtropy"]
    .filter(Boolean).join(" · ");
}

/** Figures that have stopped moving must not pass for calm. */
export function showLost(error) {
  $("#lost").hidden = error == null;
  if (error == null) return;
  $("#lost").textContent = `navtropy is not answering (${error.message}). What you see may be out of date.`;
  Object.assign($("#pulse"), { className: "doubt", textContent: "Reconnecting" });
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
  localStorage.setItem("navtropy-theme", root.theme);
}

export function wireFrame(views) {
  document.documentElement.dataset.theme = localStorage.getItem("navtropy-theme") ?? "";
  $("#theme").onclick = switchTheme;
  $("#skip").onclick = () => $("main").focus();
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
    if (event.key === "t") switchTheme();
    else if (event.key === "s") $("#site").focus();
    else if (views[event.key - 1]) go(href(views[event.key - 1].name));
    else return;
    event.preventDefault();
  });
}
