// The flow diagram: the page in the middle, earlier steps to its left and later ones to its right.

import { fitted, svg } from "./dom.js";
import { count, percent, shorten } from "./format.js";
import { amended, pathsOf } from "./route.js";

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
  return fitted("sankey", (width) =>
    width >= 720
      ? diagram(flow, width, width >= 980 ? 2 : 1, [-1, 1])
      : [diagram(flow, width, 1, [-1]), diagram(flow, width, 1, [1])]);
}

const total = (branches) => branches.reduce((sum, branch) => sum + branch.count, 0);

function diagram(flow, width, depth, sides) {
  // In a period the sides can differ, as some visitors came just before it began.
  const totals = { "-1": total(flow.before[0]), 1: total(flow.after[0]) };
  const most = Math.max(totals[-1], totals[1]);
  const scale = (THICKNESS / most) * (sides.length === 1 ? 0.7 : 1);
  const centre = stack([{ kind: "here", page: flow.page, count: most }], 0, scale);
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
    column.room = (outermost ? margin : 1.2 * stride) - 20;
    for (const node of column.nodes) node.y += TOP + (height - column.height) / 2;
  }
  return svg.svg(
    { width, height: TOP + height, role: "group", "aria-label": "Paths through this page" },
    wings.map((wing) => wing.map((column, step) => ribbons(wing[step - 1] ?? centre, column, scale, flow))),
    columns.map((column) => drawColumn(column, totals[Math.sign(column.offset)], sides.length === 2, flow)),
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

function ribbons(near, far, scale, flow) {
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
      const ends = [near.nodes[index], node].map((end) => branchName(end, far.offset, flow));
      if (far.offset < 0) ends.reverse();
      return svg.path(
        { class: `ribbon ${node.kind}`, d: outline },
        svg.title(`${ends.join(" → ")}: ${count(paths)}`),
      );
    });
  });
}

export function branchName(branch, side, flow) {
  if (branch.kind !== "outside") return branch.kind === "other" ? "Other" : branch.page;
  return side < 0 ? "Entered the site" : flow.start == null ? "Left the site" : "Did not go on";
}

/** Returns by Back are named where they are a fair part of a branch. The listing has them all. */
function figuresOf(node, total, room) {
  const figures = `${percent(node.count / total)} · ${count(node.count)}`;
  const withBack = `${figures}, ${count(node.inferred)} by Back`;
  return node.inferred >= node.count / 5 && withBack.length * (LETTER - 1) <= room ? withBack : figures;
}

function address(node, offset) {
  if (node.kind === "other") return Math.abs(offset) === 1 && amended({ other: offset < 0 ? "before" : "after" });
  return offset !== 0 && node.page != null && pathsOf(node.page);
}

function drawColumn({ nodes, offset, x, room }, total, twoSided, flow) {
  const anchor = ["end", "middle", "start"][Math.sign(offset) + 1];
  const textX = x + BAR / 2 + Math.sign(offset) * (BAR / 2 + 7);
  const text = (kind, y, words) => svg.text({ class: kind, x: textX, y, "text-anchor": anchor }, words);
  return svg.g(
    (offset !== 0 || twoSided) && text("heading", 12, TITLES[offset]),
    nodes.map((node) => {
      const [y, name, href] = [node.y + node.size / 2, branchName(node, offset, flow), address(node, offset)];
      const parts = [
        svg.title(name),
        svg.rect({ class: node.kind, x, y: node.y, width: BAR, height: Math.max(node.size, 1.5), rx: 2 }),
        offset !== 0 && [
          text(`name ${node.page ? "page" : node.kind}`, y - 2, shorten(name, Math.floor(room / LETTER))),
          text("figures", y + 12, figuresOf(node, total, room)),
        ],
      ];
      return href ? svg.a({ href }, parts) : svg.g(parts);
    }),
  );
}
