// The card that shows recent entropy over time, and what any chart is annotated with.

import { offline } from "./api.js";
import { chart, legend } from "./chart.js";
import { html } from "./dom.js";
import { MINUTE, bits, choices, decimal, moment } from "./format.js";
import { card } from "./parts.js";
import { bounds, notKept } from "./period.js";
import { alertAddress, extent, headline, overlaps } from "./shifts.js";

const POINTS = 400;
const SHORTEST = 10 * MINUTE;

/** The site's points in a period. A saved report cuts its whole series to fit, unless given `saved` parameters. */
export async function series({ ask }, period, saved) {
  const points = await ask("/series", offline ? saved || {} : { ...bounds(period), limit: POINTS });
  return points
    .map((point) => ({ ...point, time: Date.parse(point.time) }))
    .filter(({ time }) => period.start <= time && time <= period.end + 5 * MINUTE);
}

/** The points, and then the present figure, unless the site has gone quiet since the last one. */
export function toPresent(points, summary, { now, period }) {
  const last = points.at(-1);
  const flowing = last ? last.time < now && now - last.time < SHORTEST : !summary.learning.ready;
  if (!flowing || period.end < now) return points;
  const { recent_entropy: recent, entropy } = summary;
  const [low, high] = summary.recent_entropy_band ?? [];
  const provisional = recent == null ? entropy : null;
  return [...points, { time: now, low, high, recent_entropy: recent, provisional_entropy: provisional }];
}

/** The alerts and the markers of the site in a period. */
export const annotations = (context, period) => ({
  marks: context.alerts
    .filter((alert) => alert.site === context.site && alert.severity !== "info" && overlaps(alert, period))
    .map((alert) => ({ ...extent(alert, context), label: headline(alert), href: alertAddress(alert) })),
  markers: context.markers
    .map((marker) => ({ ...marker, time: Date.parse(marker.time) }))
    .filter(({ site, time }) => (site ?? context.site) === context.site && period.start <= time && time <= period.end),
});

export function whyEmpty(context, period, keptFrom) {
  if (context.site == null) return "Nothing to plot yet.";
  const kept = period.end > Date.parse(keptFrom) && period.start < context.now;
  return kept ? "Too few clicks in this period." : notKept(period, context, keptFrom);
}

const ENTROPY = {
  name: "Recent entropy", level: (value) => decimal(value), spread: 0.2,
  describe: (point) => [
    html.small(moment(point.time)),
    html.strong(bits(point.value ?? point.provisional)),
    html.span(point.low == null ? "" : `usually ${decimal(point.low)} to ${decimal(point.high)}`),
    html.span(point.traffic == null ? "" : `${decimal(point.traffic, point.traffic < 10 ? 1 : 0)} clicks a minute`),
  ],
};

export function historyCard(context, points, period, note, zoomable) {
  // A young site fills the chart, where it would otherwise be a speck at its right edge.
  const first = period.range && period.range !== "custom" ? (points[0]?.time ?? period.start) : period.start;
  const shown = { start: Math.min(first, period.end - SHORTEST), end: period.end };
  const { marks, markers } = annotations(context, shown);
  const absent = whyEmpty(context, period, context.input.kept_from);
  return card("Recent entropy", note, [
    chart({ points: withGaps(points, shown), marks, markers, period: shown, measure: ENTROPY, zoomable, absent }),
    legend(
      ["line", "Bits per transition"],
      points.some((p) => p.recent_entropy == null) && ["provisional", "Provisional"],
      points.some((p) => p.low != null) && ["band", "Usual range"],
      marks.length > 0 && ["mark", "Alert"],
      markers.length > 0 && ["marker", "Marker"],
      ["traffic", "Traffic"],
      zoomable && ["hint wide-only", "Drag across the chart to zoom"],
    ),
  ]);
}

export function entropySentence({ recent_entropy: recent, recent_entropy_band: band, entropy }) {
  const value = recent ?? entropy;
  if (value == null) return "How unpredictable the next click is. There are too few clicks to say.";
  return `${recent == null ? "So far, each" : "Each"} click is like choosing among ${choices(value)} `
    + `equally likely links (${bits(value)}).`
    + (band ? ` Usual for this hour: ${choices(band[0])} to ${choices(band[1])}.` : "");
}

/** Minutes without traffic have no point; two empty ones mark each long stretch of them. */
function withGaps(points, { start, end }) {
  const longest = Math.max(30 * MINUTE, (end - start) / 50);
  return points.flatMap((point, at) => {
    const { time, low, high, minutes, recent_entropy: value } = point;
    const before = points[at - 1];
    const interval = before ? time - before.time : minutes * MINUTE;
    const gap = interval - minutes * MINUTE > longest;
    const traffic = point.clicks == null ? null : point.clicks / (gap ? minutes : interval / MINUTE);
    // The first full figure also ends the provisional line, so that the two meet.
    const provisional = point.provisional_entropy ?? (before?.provisional_entropy == null ? null : value);
    const silence = gap ? [before.time, time].map((edge) => ({ time: edge, traffic: 0 })) : [];
    return [...silence, { time, low, high, value, provisional, traffic }];
  });
}
