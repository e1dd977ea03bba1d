// Any two periods, by the evidence that alerts use.

import { held, offline, sitePath } from "./api.js";
import { html } from "./dom.js";
import { DAY, HOUR, count, period as inWords } from "./format.js";
import { button, card, empty, form, heading, table } from "./parts.js";
import { bounds, inUtc, periodFields } from "./period.js";
import { href } from "./route.js";
import { EVIDENCE_NOTE, evidenceTable } from "./shifts.js";

function given(params, prefix) {
  const [start, end] = ["start", "end"].map((edge) => Date.parse(params[prefix + edge]));
  return Number.isFinite(start + end) ? { start, end } : null;
}

const moved = ({ start, end }, back) => ({ start: start - back, end: end - back });
const address = (before, after) => href("compare", { ...bounds(before, "before_"), ...bounds(after, "after_") });

async function render({ ask, route, site, now }) {
  const saved = offline ? held(sitePath(site, "/compare")).map((entry) => entry.params) : [];
  if (offline && !saved.length) return card(null, null, empty("There is too little traffic to compare."));
  const chosen = route.after_start ? route : (saved[0] ?? {});
  const after = given(chosen, "after_") ?? { start: now - HOUR, end: now };
  const length = after.end - after.start;
  const before = given(chosen, "before_") ?? { start: after.start - Math.max(HOUR, length), end: after.start };
  const result = await ask("/compare", { ...bounds(before, "before_"), ...bounds(after, "after_") });
  const fields = (title, period, prefix) =>
    html.fieldset(html.legend(title), html.div({ class: "controls" }, periodFields(period, prefix)));
  const shortcuts = offline
    ? saved.map((params) => button(href("compare", params), inWords(params.after_start, params.after_end)))
    : Object.entries({ "the time just before": length, "a day earlier": DAY, "a week earlier": 7 * DAY })
      .map(([words, back]) => button(address(moved(after, back), after), `With ${words}`));
  return [
    heading("Compare two periods", "Which links did visitors take more, or less, after a deploy or a campaign?"),
    card(offline && "Periods in this report", offline && "Each is set against the time before it.", [
      !offline && form([fields("Before", before, "before_"), fields("After", after, "after_")], "Compare", inUtc),
      html.div({ class: "controls" }, shortcuts),
    ]),
    card("What changed", EVIDENCE_NOTE, evidenceTable(result.evidence, `${result.summary}.`)),
    card(null, null, table([["Before", result.before], ["After", result.after]], [
      ["Period", ([title, side]) => [html.strong(title), " ", html.span({ class: "soft" }, inWords(side.start, side.end))]],
      ["Transitions", ([, side]) => count(side.transitions)],
    ])),
  ];
}

export default { name: "compare", title: "Compare", render };
