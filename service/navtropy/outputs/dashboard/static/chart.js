// Recent entropy over time, with its expected band, the alerts, and the traffic beneath.

import { fitted, html, svg } from "./dom.js";
import * as format from "./format.js";
import { DAY, HOUR, MINUTE } from "./format.js";
import { amended, go } from "./route.js";

const [LEFT, TOP, FLOOR, BASE, HEIGHT] = [40, 8, 200, 244, 266];
const TICKS = [1, 2, 5, 10, 15, 30].map((n) => n * MINUTE)
  .concat([1, 2, 3, 6, 12].map((n) => n * HOUR), [1, 2, 7, 14, 30, 90, 365].map((n) => n * DAY));
const LEAST_SPREAD = 0.2;

/** Points are `{time, clicks, value, provisional, low, high}`, and marks `{start, end, label, href}`. */
export function chart(points, marks, { start, end }, zoomable) {
  return fitted({ class: "chart" }, (width) => {
    const x = (time) => LEFT + (width - LEFT - 4) * clamp((time - start) / (end - start));
    const timeAt = (position) => start + (end - start) * clamp((position - LEFT) / (width - LEFT - 4));
    const { y, levels } = verticalScale(points);
    const picture = svg.svg(
      { width, height: HEIGHT, tabindex: 0, role: "group",
        "aria-label": "Recent entropy over time. The arrow keys read out its values." },
      levels.map((level) => [
        svg.line({ class: "grid", x1: LEFT, x2: width, y1: y(level), y2: y(level) }),
        svg.text({ x: LEFT - 8, y: y(level) + 4, "text-anchor": "end" }, format.decimal(level)),
      ]),
      timeTicks(start, end, width).filter(([time]) => x(time) < width - 20).map(([time, label]) =>
        svg.text({ x: x(time), y: HEIGHT - 4, "text-anchor": "middle" }, label)),
      traffic(points.filter((p) => p.clicks != null), x),
      runs(points, "low").map((run) => svg.path({
        class: "band",
        d: `M${run.map((p) => [x(p.time), y(p.high)]).join("L")}`
          + `L${run.map((p) => [x(p.time), y(p.low)]).reverse().join("L")}z`,
      })),
      marks.map((mark) => drawMark(mark, x)),
      ["provisional", "value"].map((figure) => runs(points, figure).map((run) =>
        svg.path({ class: `line ${figure}`, d: `M${run.map((p) => [x(p.time), y(p[figure])]).join("L")}h0` }))),
      !levels.length && svg.text(
        { class: "absent", x: (LEFT + width) / 2, y: FLOOR / 2, "text-anchor": "middle" },
        "Nothing to plot in this period yet",
      ),
    );
    if (zoomable) zoomByDragging(picture, timeAt);
    return [picture, readout(picture, points, x, timeAt, width)];
  });
}

const clamp = (share) => Math.min(1, Math.max(0, share));
const pointerX = (event, picture) => event.clientX - picture.getBoundingClientRect().left;

function verticalScale(points) {
  const values = points.flatMap((p) => [p.value, p.provisional, p.low, p.high]).filter((value) => value != null);
  if (!values.length) return { levels: [] };
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const padding = Math.max(0.15 * (most - least), (LEAST_SPREAD - most + least) / 2);
  const [low, high] = [Math.max(0, least - padding), most + padding];
  const step = [0.05, 0.1, 0.2, 0.5, 1, 2, 5].find((size) => (high - low) / size <= 6);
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
  const peak = Math.max(1e-9, ...points.map((p) => p.clicks));
  const top = points.map((p) => [x(p.time), BASE - ((BASE - FLOOR - 10) * p.clicks) / peak]);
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

function readout(picture, points, x, timeAt, width) {
  const cursor = picture.appendChild(svg.line({ class: "cursor", y1: TOP, y2: BASE }));
  const tip = html.div({ class: "tip", role: "status", hidden: true });
  let shown = points.length;
  const show = (index) => {
    shown = Math.min(points.length - 1, Math.max(0, index));
    const point = points[shown];
    if (!point) return;
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(point.time));
    tip.replaceChildren(...describe(point));
    tip.hidden = false;
    const left = x(point.time) > width / 2 ? x(point.time) - tip.offsetWidth - 12 : x(point.time) + 12;
    tip.style.left = `${Math.max(0, Math.min(left, width - tip.offsetWidth))}px`;
  };
  picture.onpointermove = (event) => {
    const time = timeAt(pointerX(event, picture));
    const distances = points.map((point) => Math.abs(point.time - time));
    show(distances.indexOf(Math.min(...distances)));
  };
  picture.onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) show(shown + move * (event.shiftKey ? 10 : 1));
  };
  picture.onpointerleave = picture.onblur = () => (tip.hidden = true);
  return tip;
}

const describe = (point) => [
  html.small(format.moment(point.time)),
  html.strong(format.bits(point.value ?? point.provisional)),
  html.span(point.low == null ? "" : `expected ${format.decimal(point.low)} to ${format.decimal(point.high)}`),
  html.span(point.clicks == null ? "" : `${format.decimal(point.clicks, point.clicks < 10 ? 1 : 0)} clicks a minute`),
];

function zoomByDragging(picture, timeAt) {
  const brush = picture.appendChild(svg.rect({ class: "brush", y: TOP, height: BASE - TOP }));
  let anchor = null;
  const reach = (event) => [anchor, pointerX(event, picture)].sort((a, b) => a - b);
  picture.addEventListener("pointerdown", (event) => (anchor = pointerX(event, picture)));
  picture.addEventListener("pointerleave", () => {
    anchor = null;
    brush.removeAttribute("width");
  });
  picture.addEventListener("pointermove", (event) => {
    if (anchor == null) return;
    const [left, right] = reach(event);
    brush.setAttribute("x", left);
    brush.setAttribute("width", right - left);
  });
  picture.addEventListener("pointerup", (event) => {
    const [left, right] = reach(event);
    if (anchor != null && right - left > 8) {
      const start = Math.floor(timeAt(left) / MINUTE) * MINUTE;
      const end = Math.ceil(timeAt(right) / MINUTE) * MINUTE;
      go(amended({ range: null, start: format.iso(start), end: format.iso(end) }));
    }
    anchor = null;
  });
}
