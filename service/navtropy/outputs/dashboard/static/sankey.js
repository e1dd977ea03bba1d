// The flow diagram: the page in the middle, earlier steps to its left and later ones to its right.

import { fitted, svg } from "./dom.js";
import { count, percent, shorten } from "./format.js";
import { href } from "./route.js";

const BAR = 8;
const GAP = 10;
const LABEL = 32;
const TOP = 30;
const THICKNESS = 230;
const LETTER = 7;
const TITLES = {
  "-2": "Two steps before", "-1": "Came from", 0: "This page", 1: "Went to", 2: "Two steps on",
};

export function sankey(flow) {
  return fitted({ class: "sankey" }, (width) =>
    width >= 720
      ? diagram(flow, width, width >= 980 ? 2 : 1, [-1, 1])
      : [diagram(flow, width, 1, [-1]), diagram(flow, width, 1, [1])]);
}

function diagram(flow, width, depth, sides) {
  const scale = (THICKNESS / flow.views) * (sides.length === 1 ? 0.7 : 1);
  const centre = stack([{ kind: "here", page: flow.page, count: flow.views }], 0, scale);
  const wings = sides.map((side) =>
    (side < 0 ? flow.before : flow.after)
      .slice(0, depth)
      .map((branches, step) => stack(branches, side * (step + 1), scale)));
  const columns = [centre, ...wings.flat()];
  const height = Math.max(...columns.map((column) => column.height));

  // The outermost labels stand beside the diagram, and the others on its ribbons.
  const steps = wings[0].length;
  const margin = Math.min(230, width * (sides.length === 1 ? 0.56 : steps > 1 ? 0.16 : 0.26));
  const stride = (width - sides.length * margin - BAR) / (sides.length * steps);
  const middle = sides.includes(-1) ? margin + steps * stride : 0;
  for (const column of columns) {
    const outermost = Math.abs(column.offset) === steps;
    column.x = middle + column.offset * stride * (outermost ? 1 : 0.75);
    column.room = (outermost ? margin : stride) - 14;
    for (const node of column.nodes) node.y += TOP + (height - column.height) / 2;
  }
  return svg.svg(
    { width, height: TOP + height, role: "group", "aria-label": "Paths through this page" },
    wings.map((wing) => wing.map((column, step) => ribbons(wing[step - 1] ?? centre, column, scale))),
    columns.map((column) => drawColumn(column, flow.views, sides.length === 2)),
  );
}

function stack(branches, offset, scale) {
  let y = 0;
  const nodes = branches.map((branch) => {
    const size = branch.count * scale;
    const slot = Math.max(size, LABEL);
    y += slot + GAP;
    return { ...branch, size, y: y - GAP - (slot + size) / 2 };
  });
  return { nodes, offset, height: y };
}

function ribbons(near, far, scale) {
  const [from, to] = far.offset > 0 ? [near.x + BAR, far.x] : [near.x, far.x + BAR];
  const bend = (from + to) / 2;
  const free = near.nodes.map((node) => node.y);
  return far.nodes.map((node) => {
    let end = node.y;
    return node.via.map((paths, index) => {
      if (!paths) return null;
      const [a, b, size] = [free[index], end, paths * scale];
      free[index] += size;
      end += size;
      const outline = `M${from},${a}C${bend},${a} ${bend},${b} ${to},${b}v${size}`
        + `C${bend},${b + size} ${bend},${a + size} ${from},${a + size}z`;
      const ends = [name(near.nodes[index], far.offset), name(node, far.offset)];
      if (far.offset < 0) ends.reverse();
      return svg.path(
        { class: `ribbon ${node.kind}`, d: outline },
        svg.title(`${ends.join(" → ")}: ${count(paths)}`),
      );
    });
  });
}

function name(node, offset) {
  if (node.kind === "outside") return offset < 0 ? "Entered the site" : "Left the site";
  return node.kind === "other" ? "Other" : node.page;
}

function drawColumn({ nodes, offset, x, room }, views, twoSided) {
  const anchor = ["end", "middle", "start"][Math.sign(offset) + 1];
  const textX = x + BAR / 2 + Math.sign(offset) * (BAR / 2 + 7);
  const text = (kind, y, words) => svg.text({ class: kind, x: textX, y, "text-anchor": anchor }, words);
  return svg.g(
    (offset !== 0 || twoSided) && text("heading", 12, TITLES[offset]),
    nodes.map((node) => {
      const y = node.y + node.size / 2;
      const parts = [
        svg.title(name(node, offset)),
        svg.rect({ class: node.kind, x, y: node.y, width: BAR, height: Math.max(node.size, 1.5), rx: 2 }),
        offset !== 0 && [
          text(`name ${node.kind}`, y - 2, shorten(name(node, offset), Math.floor(room / LETTER))),
          text("figures", y + 12, `${percent(node.count / views)} · ${count(node.count)}`),
        ],
      ];
      return node.kind === "page" ? svg.a({ href: href("flow", { page: node.page }) }, parts) : svg.g(parts);
    }),
  );
}
