// The card that shows one link's share over time.

import { chart, legend } from "./chart.js";
import { html } from "./dom.js";
import { MINUTE, count, percent, period as inWords } from "./format.js";
import { annotations, whyEmpty } from "./history.js";
import { OUTSIDE, card, trail } from "./parts.js";
import { given } from "./period.js";

const SHARE = {
  name: "The link's share", level: percent, spread: 0.02, most: 1,
  describe: (point) => [
    html.small(inWords(point.start, point.end)),
    html.strong(percent(point.value)),
    html.span(`${count(point.count)} of ${count(point.total)}`),
    html.span(point.low == null ? "" : `usually ${percent(point.low)} to ${percent(point.high)}`),
  ],
};

/** `history` is the API's answer for the link in `period`. */
export function linkCard(context, history, period) {
  const points = history.points.map((point) => {
    const { start, end } = given(point);
    return { ...point, time: (start + end) / 2, value: point.share, traffic: (point.total * MINUTE) / (end - start) };
  });
  const { marks, markers } = annotations(context, period);
  const who = history.segment ? `the visitors (${history.segment})` : "all visitors";
  return card(
    ["Share of ", trail([history.from, history.to])],
    history.from === OUTSIDE
      ? `Of ${who} who entered the site, those who did so at this page.`
      : `Of ${who} on the first page, those who ${history.to === OUTSIDE ? "did not go on" : "went on to the second"}.`,
    [
      chart({ points, marks, markers, period, measure: SHARE, absent: whyEmpty(context, period, history.kept_from) }),
      legend(
        ["line", "Share"],
        history.usual != null && ["band", `Usual range, around the ${percent(history.usual)} of the day before`],
        marks.length > 0 && ["mark", "Alert"],
        markers.length > 0 && ["marker", "Marker"],
        ["traffic", "Visitors on the page"],
      ),
    ],
  );
}
