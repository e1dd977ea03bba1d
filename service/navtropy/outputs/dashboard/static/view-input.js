// Can the figures be trusted? What was read, what was dropped, and how far behind the reading is.

import { offline } from "./api.js";
import { html } from "./dom.js";
import { bits, count, decimal, percent, roughly, span } from "./format.js";
import { card, figures, heading, share, state, table } from "./parts.js";
import { impairment, statusVerdict } from "./status.js";

function sourceState(source, { problems }) {
  if (!source.reachable) return state("shift", "Unreachable");
  if (source.behind) return state("doubt", "Catching up");
  return problems.length ? state("quiet", "Nothing waiting") : state("calm", "Up to date");
}

function intake(context) {
  const { input } = context;
  const drops = Object.entries(input.dropped).filter(([, records]) => records).sort((a, b) => b[1] - a[1]);
  return [
    heading("Input", "Every record is counted once: as a click, or as a drop with a reason."),
    impairment(context) && statusVerdict(impairment(context)),
    card(null, null, figures(
      ["Records read", count(input.lines), input.held > 0 && `${count(input.held)} being put in order`],
      ["Clicks", count(input.clicks), input.lines > 0 && `${percent(input.clicks / input.lines)} of records`],
      ["Dropped", count(drops.reduce((total, [, records]) => total + records, 0))],
      !offline && ["Late clicks", count(input.late), "counted out of order"],
      !offline && ["Last checkpoint", input.checkpoint_age == null ? "None" : `${span(1000 * input.checkpoint_age)} ago`],
    )),
    !offline && card("Sources", null, table(input.sources, [
      ["Source", (source) => html.code(source.name)],
      ["State", (source) => sourceState(source, input)],
      ["Waiting", (source) => `${count(source.lag)} ${source.lag_unit}`],
    ], "No sources.")),
    card("Drops by reason", "For all sites together. In an access log most records are assets and bots.",
      table(drops, [
        ["Reason", ([reason]) => [html.code(reason), html.small(input.drop_meanings[reason])]],
        ["Share of records", ([, records]) => share(records / input.lines)],
        ["Records", ([, records]) => count(records)],
      ], "Nothing was dropped.")),
    input.not_pages.length > 0 && card("Not pages", "Learned from the traffic. To count one as a page, list it in input.keep_paths.",
      table(input.not_pages, [
        ["Path", (path) => [html.code(path.path), html.small(path.site)]],
        ["Dropped as", (path) => [html.code(path.reason), html.small(path.evidence)]],
      ])),
  ];
}

async function render(context) {
  const { convergence, entropy, entropy_interval: interval } = await context.ask();
  return [
    intake(context),
    card(
      "Convergence",
      `A page's figures have settled once it has been left ${count(convergence.departures_needed)} times.`,
      figures(
        ["Traffic on settled pages", percent(convergence.covered)],
        ["Clicks still needed", roughly(convergence.clicks_needed)],
        ["Entropy of all time", bits(entropy), interval && `95% interval ${interval.map((end) => decimal(end)).join(" to ")}`],
      ),
      convergence.converged ? state("calm", "Converged") : state("neutral", "Not yet"),
    ),
  ];
}

export default { name: "input", title: "Input", key: "8", render, withoutSite: intake };
