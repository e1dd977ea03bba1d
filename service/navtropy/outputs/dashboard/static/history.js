// The card that holds the chart.

import { offline } from "./api.js";
import { chart } from "./chart.js";
import { html } from "./dom.js";
import { MINUTE, choices, decimal } from "./format.js";
import { card } from "./parts.js";
import { bounds } from "./period.js";
import { alertAddress, extent, headline, overlaps } from "./shifts.js";

const POINTS = 400;
const SHORTEST = 10 * MINUTE;

/** The site's points in a period. A saved report has one series, which is cut to fit. */
export async function series({ ask }, period) {
  const points = await ask("/series", offline ? {} : { ...bounds(period), limit: POINTS });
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

export function historyCard(context, points, period, note, zoomable) {
  const marks = context.alerts
    .filter((alert) => alert.site === context.site && overlaps(alert, period))
    .map((alert) => ({ ...extent(alert, context.now), label: headline(alert), href: alertAddress(alert) }));
  // A young site fills the chart, where it would otherwise be a speck at its right edge.
  const first = period.range === "custom" ? period.start : (points[0]?.time ?? period.end);
  const shown = { start: Math.min(first, period.end - SHORTEST), end: period.end };
  const key = (kind, words) => html.li({ class: kind }, words);
  return card("Recent entropy", note, [
    chart(withGaps(points, shown), marks, shown, zoomable),
    html.ul(
      { class: "legend" },
      key("line", "Bits per transition"),
      points.some((p) => p.recent_entropy == null) && key("provisional", "Provisional"),
      points.some((p) => p.low != null) && key("band", "Expected range"),
      marks.length > 0 && key("mark", "Alert"),
      key("traffic", "Traffic"),
      zoomable && key("hint wide-only", "Drag across the chart to zoom"),
    ),
  ]);
}

export function entropySentence({ recent_entropy: recent, recent_entropy_band: band, entropy }) {
  const bits = recent ?? entropy;
  if (bits == null) return "How unpredictable the next click is. There are too few clicks to say.";
  return `${recent == null ? "So far, each" : "Each"} click is like choosing among ${choices(bits)} `
    + `equally likely links (${decimal(bits)} bits).`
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
    const clicks = point.clicks == null ? null : point.clicks / (gap ? minutes : interval / MINUTE);
    // The first full figure also ends the provisional line, so that the two meet.
    const provisional = point.provisional_entropy ?? (before?.provisional_entropy == null ? null : value);
    const silence = gap ? [before.time, time].map((edge) => ({ time: edge, clicks: 0 })) : [];
    return [...silence, { time, low, high, value, provisional, clicks }];
  });
}
