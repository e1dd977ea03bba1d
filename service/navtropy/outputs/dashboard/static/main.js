// Draws the view that the address names, and draws it again as the figures move.

import { Refusal, get, offline, siteApi } from "./api.js";
import { drawFitted, patch } from "./dom.js";
import { $, drawFrame, showLost, wireFrame } from "./frame.js";
import { glossary } from "./glossary.js";
import { button, card, empty, verdict } from "./parts.js";
import { chosenPeriod } from "./period.js";
import { current, href, showing } from "./route.js";
import alerts from "./view-alerts.js";
import compare from "./view-compare.js";
import flow from "./view-flow.js";
import groups from "./view-groups.js";
import input from "./view-input.js";
import overview from "./view-overview.js";
import pages from "./view-pages.js";
import sites from "./view-sites.js";
import trails from "./view-trails.js";
import visitor from "./view-visitor.js";

/**
 * A view has a `name`, a `title`, a `key` and `render(context)`. It may have `withoutSite`, for
 * before the first click, `timed()`: whether it follows the time picker or covers all time, and
 * `offered(context)`.
 */
const VIEWS = [sites, overview, alerts, compare, flow, pages, trails, groups, input, visitor];
const REFRESH = 5000;

/** `now` is the event time up to which all is counted, and `wallClock` the service's time of day. */
async function situation(route) {
  const [sites, alerts, input, markers, mutes] = await Promise.all(
    ["sites", "alerts", "input", "markers", "mutes"].map((path) => get(path)));
  const troubled = alerts.find((alert) => !alert.ended && alert.severity !== "info"
    && sites.some(({ name }) => name === alert.site));
  const site = route.site ?? troubled?.site ?? sites[0]?.name;
  const now = Date.parse(input.clock ?? input.now);
  return {
    route, sites, site, alerts, input, now, markers, mutes,
    listed: sites.find(({ name }) => name === site),
    wallClock: offline ? now : Date.parse(input.now),
    period: chosenPeriod(route, now, Date.parse(input.kept_from)),
    ask: siteApi(site),
    refresh: () => show(true),
  };
}

async function content(view, context) {
  if (context.site == null && view.withoutSite) return view.withoutSite(context);
  if (context.site == null) return card(null, null, empty("There is nothing to show until a click arrives."));
  try {
    return await view.render(context);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return verdict("neutral", "Nothing to show", `${error.message}.`,
      button(href(view.name, { site: context.listed?.name, start: null, end: null }), `Back to ${view.title}`));
  }
}

function draw(view, nodes, refreshing) {
  const [main, scrolled] = [$("main"), $("main").dataset.view === view.name ? scrollY : 0];
  // A new address starts with fresh fields, where a refresh must leave what was typed.
  if (!refreshing) main.replaceChildren();
  patch(main, nodes);
  drawFitted();
  patch($("#glossary"), glossary(main.textContent));
  if (!refreshing) scrollTo(0, scrolled);
  main.dataset.view = view.name;
}

let latest = 0;
let timer;
let drawn;

async function show(refreshing) {
  const turn = ++latest;
  const [route, address] = [current(), location.hash];
  clearTimeout(timer);
  if (!refreshing) $("main").ariaBusy = true;
  try {
    const context = await situation(route);
    if (turn !== latest) return;
    const offered = VIEWS.filter((view) => view.offered?.(context) ?? true);
    const view = offered.find(({ name }) => name === route.view) ?? (route.view || route.site ? overview : offered[0]);
    showing(context.site, view.name);
    drawFrame(offered, view, context);
    const nodes = await content(view, context);
    if (turn !== latest) return;
    draw(view, nodes, drawn === address);
    drawn = address;
    showLost(null);
  } catch (error) {
    if (turn !== latest) return;
    showLost(error);
  }
  $("main").ariaBusy = null;
  if (!offline) timer = setTimeout(() => show(true), document.hidden ? 6 * REFRESH : REFRESH);
}

wireFrame();
addEventListener("hashchange", () => show(false));
addEventListener("resize", drawFitted);
document.addEventListener("visibilitychange", () => document.hidden || show(true));
show(false);
