// Which links differ between any two periods.

import { held, offline } from "./api.js";
import { html } from "./dom.js";
import { DAY, HOUR, MINUTE, count, period as inWords, sentence } from "./format.js";
import { button, card, empty, form, heading, table } from "./parts.js";
import { bounds, countedWords, given, inUtc, notKept, periodFields } from "./period.js";
import { segmentField, selectField } from "./picker.js";
import { href } from "./route.js";
import { evidenceTable } from "./shifts.js";

const EARLIER = { "the time just before": null, "a day earlier": DAY, "a week earlier": 7 * DAY };

/** The shortcuts are buttons of the form, so that they start from the times that were typed. */
function fromForm({ earlier, ...values }) {
  const params = inUtc(values);
  if (earlier == null) return params;
  const { start, end } = given(params, "after_");
  const back = EARLIER[earlier] ?? end - start;
  return { ...params, ...bounds({ start: start - back, end: end - back }, "before_") };
}

function controls({ route }, before, after, segments) {
  const fields = (title, period, prefix) =>
    html.fieldset(html.legend(title), html.div({ class: "controls" }, periodFields(period, prefix)));
  return form([
    fields("Before", before, "before_"),
    fields("After", after, "after_"),
    selectField("level", "Links between", route.level, [["", "Pages"], ["family", "Families of pages"]]),
    segmentField(segments, route.segment),
  ], "Compare", fromForm, Object.keys(EARLIER).map((value) => html.button({ name: "earlier", value }, `With ${value}`)));
}

async function render(context) {
  const { ask, route, site } = context;
  const saved = offline ? held(site, "/compare") : [];
  if (offline && !saved.length) return card(null, null, empty("There is too little traffic to compare."));
  const [chosen, now] = [route.after_start ? route : (saved[0] ?? {}), context.now - (context.now % MINUTE)];
  const after = given(chosen, "after_") ?? { start: now - HOUR, end: now };
  const before = given(chosen, "before_") ?? { start: after.start - Math.max(HOUR, after.end - after.start), end: after.start };
  const params = { ...bounds(before, "before_"), ...bounds(after, "after_"), level: route.level, segment: route.segment };
  const inOrder = before.start < before.end && after.start < after.end;
  const [result, segments] = await Promise.all([inOrder && ask("/compare", params), !offline && ask("/segments")]);
  return [
    heading("Compare two periods", "Which links did visitors take more, or less, after a deploy or a campaign?"),
    offline
      ? card("Periods in this report", "Each is set against the time before it.", html.div({ class: "controls" },
        saved.map((each) => button(href("compare", each), inWords(each.after_start, each.after_end)))))
      : card(null, null, controls(context, before, after, segments)),
    result ? outcome(context, result, before, after) : card("What changed", null, empty("Each period must start before it ends.")),
  ];
}

function outcome(context, result, before, after) {
  const sides = [["Before", result.before, before], ["After", result.after, after]];
  const [, , missing] = sides.find(([, side]) => !side.kept) ?? [];
  return [
    card("What changed",
      "The share of a page's visitors who took each link, strongest change first. A link counts once in a session.",
      evidenceTable(result.evidence, missing ? notKept(missing, context, result.kept_from) : `${sentence(result.summary)}.`)),
    card("What was counted", context.route.segment && `Only these visitors: ${context.route.segment}.`, table(sides, [
      ["Period", ([title, side, asked]) => [html.strong(title), " ",
        html.span({ class: "soft" }, side.kept ? countedWords(side, asked, result.kept_from) : inWords(asked.start, asked.end))]],
      [context.route.segment ? "Steps" : "Clicks", ([, side]) => (side.kept ? count(side.clicks) : "Not kept")],
    ])),
  ];
}

export default { name: "compare", title: "Compare", key: "3", render };
