// Every alert, and one alert's evidence.

import { Refusal, offline } from "./api.js";
import { HOUR } from "./format.js";
import { historyCard, series } from "./history.js";
import { button, card, heading } from "./parts.js";
import { bounds } from "./period.js";
import { href } from "./route.js";
import * as shifts from "./shifts.js";

function list({ alerts, site, now }) {
  const own = alerts.filter((alert) => shifts.concerns(alert, site));
  const others = alerts.filter((alert) => !shifts.concerns(alert, site) && !alert.ended);
  return [
    heading("Alerts", "One alert for each incident: a link whose use changed, visitors wandering "
      + "more or less than usual, or clicks that stopped."),
    card(null, null, shifts.alertList(own, now, "No alerts.")),
    others.length > 0 && card("Active on other sites", null, shifts.alertList(others, now, "", true)),
  ];
}

async function detail(context) {
  const { alerts, route, now } = context;
  const alert = alerts.find(({ id }) => String(id) === route.id);
  if (!alert) throw new Refusal("This alert is no longer kept");
  const during = shifts.extent(alert, now);
  const margin = Math.max(3 * HOUR, during.end - during.start);
  const around = { start: during.start - margin, end: Math.min(now, during.end + margin) };
  const comparable = alert.kind !== "silence" && !offline;
  return [
    shifts.alertVerdict(alert, now, [
      shifts.faultyPage(alert) && button(shifts.pathsAddress(alert, now), "See the paths"),
      comparable && button(href("compare", bounds(during, "after_")), "Compare with before"),
      alert.kind === "silence" && button(href("input"), "See the sources"),
    ]),
    alert.evidence.length > 0 && card("Evidence", shifts.EVIDENCE_NOTE, shifts.evidenceTable(alert.evidence)),
    alert.site != null && historyCard(context, await series(context, around), around,
      alert.kind === "transition" && "A change in one link can leave the whole site's entropy in its usual range."),
  ];
}

const render = (context) => (context.route.id ? detail(context) : list(context));

export default { name: "alerts", title: "Alerts", render, withoutSite: render };
