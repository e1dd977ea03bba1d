// Draws the view that the address names, and draws it again as the figures move.

import { Refusal, get, offline, sitePath } from "./api.js";
import { drawFitted } from "./dom.js";
import { $, drawFrame, showLost, wireFrame } from "./frame.js";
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
import trails from "./view-trails.js";

/**
 * A view has a `name`, a `title` and `render(context)`. It may have `withoutSite`, for before the
 * first click, and `timed()`: whether it follows the time picker or covers all time.
 */
const VIEWS = [overview, alerts, compare, flow, pages, trails, groups, input];
const REFRESH = 5000;
const FOCUSABLE = "main :is(a, button, input, select, [tabindex])";

async function situation(route) {
  const [listing, alerts, input] = await Promise.all([get("sites"), get("alerts"), get("input")]);
  const sites = listing.map((entry) => entry.name);
  const troubled = alerts.find((alert) => !alert.ended && sites.includes(alert.site));
  const site = route.site ?? troubled?.site ?? sites[0];
  const now = Date.parse(input.clock) || Date.now();
  return {
    route, sites, site, alerts, input, now,
    period: chosenPeriod(route, now),
    catchingUp: input.sources.some((source) => source.behind),
    ask: (path, params) => get(sitePath(site, path), params),
  };
}

async function content(view, context) {
  if (context.site == null && view.withoutSite) return view.withoutSite(context);
  if (context.site == null) return card(null, null, empty("There is nothing to show until a click arrives."));
  try {
    return await view.render(context);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const site = context.sites.includes(context.site) ? context.site : null;
    return verdict("neutral", "Nothing to show", `${error.message}.`,
      button(href(view.name, { site, start: null, end: null }), `Back to ${view.title}`));
  }
}

/** A refresh must not take away what someone is typing, selecting or pointing at. */
const inUse = () =>
  document.activeElement.matches("main :is(input, select, svg)")
  || !getSelection().isCollapsed
  || $("main .tip:not([hidden])") != null;

function replace(nodes) {
  const focused = [...document.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  const scrolled = scrollY;
  $("main").replaceChildren(...[nodes].flat(Infinity).filter(Boolean));
  drawFitted();
  document.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
  scrollTo(0, scrolled);
}

let latest = 0;
let timer;

async function show(refreshing) {
  const turn = ++latest;
  const route = current();
  const view = VIEWS.find(({ name }) => name === route.view) ?? overview;
  clearTimeout(timer);
  if (!refreshing) $("main").ariaBusy = true;
  try {
    const context = await situation(route);
    if (turn !== latest) return;
    showing(context.site);
    drawFrame(VIEWS, view, context);
    const nodes = await content(view, context);
    if (turn !== latest) return;
    if (!refreshing || !inUse()) replace(nodes);
    if ($("main").dataset.view !== view.name) scrollTo(0, 0);
    $("main").dataset.view = view.name;
    showLost(null);
  } catch (error) {
    if (turn !== latest) return;
    showLost(error);
  }
  $("main").ariaBusy = null;
  if (!offline) timer = setTimeout(() => show(true), document.hidden ? 6 * REFRESH : REFRESH);
}

wireFrame(VIEWS);
addEventListener("hashchange", () => show(false));
addEventListener("resize", drawFitted);
document.addEventListener("visibilitychange", () => document.hidden || show(true));
show(false);
