// A figure over time, with its usual range, alerts and markers, and the traffic beneath.

import { fitted, html, svg } from "./dom.js";
import * as format from "./format.js";
import { DAY, HOUR, MINUTE } from "./format.js";
import { amended, go } from "./route.js";

const [LEFT, TOP, FLOOR, BASE, HEIGHT] = [44, 8, 200, 244, 266];
const TICKS = [1, 2, 5, 10, 15, 30].map((n) => n * MINUTE)
  .concat([1, 2, 3, 6, 12].map((n) => n * HOUR), [1, 2, 7, 14, 30, 90, 365].map((n) => n * DAY));
const LEVEL_STEPS = [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5];

/**
 * Points are `{time, traffic, value, provisional, low, high}`, marks `{start, end, label, href}` and
 * markers `{time, text}`. The `measure` is `{name, level(value), describe(point), spread, most}`:
 * the axis spans at least `spread`, and ends at `most`.
 */
export function chart({ points, marks, markers, period: { start, end }, measure, zoomable, absent }) {
  return fitted("chart", (width, memory) => {
    const x = (time) => LEFT + (width - LEFT - 4) * clamp((time - start) / (end - start));
    const timeAt = (position) => start + (end - start) * clamp((position - LEFT) / (width - LEFT - 4));
    const { y, levels } = verticalScale(points, measure);
    const reading = readout(points, measure, x, width, memory);
    const zoom = zoomable ? zoomByDragging(timeAt, memory) : {};
    const picture = svg.svg(
      {
        width, height: HEIGHT, tabindex: 0, role: "group",
        "aria-label": `${measure.name} over time. The arrow keys read out its values.`,
        onkeydown: reading.step, onblur: reading.hide, onpointerdown: zoom.start, onpointerup: zoom.finish,
        onpointermove: (event) => [reading.point(event, timeAt(pointerX(event))), zoom.move?.(event)],
        onpointerleave: (event) => [reading.hide(event), zoom.cancel?.(event)],
      },
      svg.g(levels.map((level) => [
        svg.line({ class: "grid", x1: LEFT, x2: width, y1: y(level), y2: y(level) }),
        svg.text({ x: LEFT - 8, y: y(level) + 4, "text-anchor": "end" }, measure.level(level)),
      ])),
      svg.g(timeTicks(start, end, width).filter(([time]) => x(time) < width - 20).map(([time, label]) =>
        svg.text({ x: x(time), y: HEIGHT - 4, "text-anchor": "middle" }, label))),
      svg.g(traffic(points.filter((p) => p.traffic != null), x)),
      svg.g(runs(points, "low").map((run) => svg.path({
        class: "band",
        d: `M${run.map((p) => [x(p.time), y(p.high)]).join("L")}`
          + `L${run.map((p) => [x(p.time), y(p.low)]).reverse().join("L")}z`,
      }))),
      svg.g(marks.map((mark) => drawMark(mark, x))),
      svg.g(["provisional", "value"].map((figure) => runs(points, figure).map((run) =>
        svg.path({ class: `line ${figure}`, d: `M${run.map((p) => [x(p.time), y(p[figure])]).join("L")}h0` })))),
      svg.g(markers.map((marker) => drawMarker(marker, x(marker.time)))),
      reading.cursor,
      svg.rect({ class: "brush", y: TOP, height: BASE - TOP, "data-keep": true }),
    );
    return [picture, reading.tip, !levels.length && html.p({ class: "absent" }, absent)];
  });
}

/** Each key is `[class, words]`. */
export const legend = (...keys) =>
  html.ul({ class: "legend" }, keys.filter(Boolean).map(([kind, words]) => html.li({ class: kind }, words)));

const clamp = (share) => Math.min(1, Math.max(0, share));
const pointerX = (event) => event.clientX - event.currentTarget.getBoundingClientRect().left;

function verticalScale(points, { spread, most: ceiling = Infinity }) {
  const values = points.flatMap((p) => [p.value, p.provisional, p.low, p.high]).filter((value) => value != null);
  if (!values.length) return { levels: [] };
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const padding = Math.max(0.15 * (most - least), (spread - most + least) / 2);
  const [low, high] = [Math.max(0, least - padding), Math.min(ceiling, most + padding)];
  const step = LEVEL_STEPS.find((size) => (high - low) / size <= 6);
  const levels = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) levels.push(n * step);
  return { y: (value) => FLOOR - ((FLOOR - TOP) * (value - low)) / (high - low), levels };
}

function timeTicks(start, end, width) {
  const step = TICKS.find((size) => (end - start) / size <= width / 62) ?? (end - start) / 3;
  const offset = new Date(start).getTimezoneOffset() * MINUTE;
  const ticks = [];
  for (let local = Math.ceil((start - offset) / step) * step; local + offset <= end; local += step) {
    ticks.push([local + offset, (local % DAY ? format.clock : format.day)(local + offset)]);
  }
  return ticks;
}

/** The stretches in which a figure is known, so that gaps stay gaps. */
function runs(points, figure) {
  const stretches = [[]];
  for (const point of points) {
    if (point[figure] == null) stretches.push([]);
    else stretches.at(-1).push(point);
  }
  return stretches.filter((stretch) => stretch.length);
}

function traffic(points, x) {
  const peak = Math.max(1e-9, ...points.map((p) => p.traffic));
  const top = points.map((p) => [x(p.time), BASE - ((BASE - FLOOR - 10) * p.traffic) / peak]);
  return [
    svg.line({ class: "grid", x1: LEFT, x2: "100%", y1: BASE, y2: BASE }),
    top.length > 0
      && svg.path({ class: "traffic", d: `M${top[0][0]},${BASE}L${top.join("L")}V${BASE}z` }),
  ];
}

function drawMark(mark, x) {
  const width = Math.max(4, x(mark.end) - x(mark.start));
  const left = x(mark.end) - width;
  return svg.a(
    { class: "mark", href: mark.href },
    svg.title(mark.label),
    svg.rect({ x: left, y: TOP, width, height: BASE - TOP }),
    svg.line({ x1: left, x2: left, y1: TOP, y2: BASE }),
    svg.circle({ cx: left, cy: TOP, r: 4 }),
  );
}

const drawMarker = ({ time, text }, x) =>
  svg.g(
    { class: "marker" },
    svg.title(`${format.moment(time)}: ${text}`),
    svg.line({ x1: x, x2: x, y1: TOP, y2: BASE }),
    svg.path({ d: `M${x},${BASE - 10}l6,10h-12z` }),
  );

/** The time that is being read is in `memory`, so that a refresh keeps the reader's place. */
function readout(points, measure, x, width, memory) {
  const nearest = (time) => {
    const distances = points.map((point) => Math.abs(point.time - time));
    return distances.indexOf(Math.min(...distances));
  };
  const place = (tip, cursor) => {
    const point = memory.time == null ? null : points[nearest(memory.time)];
    tip.hidden = !point;
    if (!point) return;
    const at = x(point.time);
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, at);
    tip.replaceChildren(...measure.describe(point));
    tip.style.cssText = at > width / 2 ? `right: ${width - at + 12}px` : `left: ${at + 12}px`;
  };
  const point = ({ currentTarget: picture }, time) => {
    memory.time = time;
    place(picture.nextElementSibling, picture.querySelector(".cursor"));
  };
  const step = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key] * (event.shiftKey ? 10 : 1);
    const index = (memory.time == null ? points.length : nearest(memory.time)) + move;
    if (move) point(event, points[Math.min(points.length - 1, Math.max(0, index))]?.time);
  };
  const [tip, cursor] = [html.div({ class: "tip", role: "status" }), svg.line({ class: "cursor", y1: TOP, y2: BASE })];
  place(tip, cursor);
  return { tip, cursor, point, step, hide: (event) => point(event, null) };
}

function zoomByDragging(timeAt, memory) {
  const brush = (event) => event.currentTarget.querySelector(".brush");
  const reach = (event) => [memory.anchor, pointerX(event)].sort((a, b) => a - b);
  const cancel = (event) => {
    memory.anchor = null;
    brush(event).removeAttribute("width");
  };
  return {
    cancel,
    start: (event) => (memory.anchor = pointerX(event)),
    move(event) {
      if (memory.anchor == null) return;
      const [left, right] = reach(event);
      brush(event).setAttribute("x", left);
      brush(event).setAttribute("width", right - left);
    },
    finish(event) {
      const [left, right] = reach(event);
      if (memory.anchor != null && right - left > 8) {
        const start = Math.floor(timeAt(left) / MINUTE) * MINUTE;
        const end = Math.ceil(timeAt(right) / MINUTE) * MINUTE;
        go(amended({ range: null, start: format.iso(start), end: format.iso(end) }));
      }
      cancel(event);
    },
  };
}
