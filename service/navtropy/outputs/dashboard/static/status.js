// What can be said of the present. It is "normal" and "Live" only when nothing else applies.

import { offline } from "./api.js";
import { html } from "./dom.js";
import { MINUTE, clock, moment, percent, plural, sentence, span } from "./format.js";
import { button, meter, verdict } from "./parts.js";
import { current, href } from "./route.js";
import { concerns, headline, standing, urgent } from "./shifts.js";

const LIVE = 5 * MINUTE;
/** Longer than an hour, because some logs are delivered only hourly. */
const QUIET = 75 * MINUTE;

const catchingUp = (input) => input.sources.some((source) => source.behind);

/** The tone and the words at the top right of every view. */
export function pulse({ input, listed, wallClock }) {
  if (offline) return ["", "Saved report"];
  if (input.problems.length) return ["shift", "Needs attention"];
  if (catchingUp(input)) return ["doubt", "Catching up"];
  if (!listed) return ["", "No clicks yet"];
  const age = wallClock - Date.parse(listed.last_click);
  if (age < LIVE) return ["calm", `Live · ${clock(wallClock)}`];
  return [age < QUIET ? "" : "doubt", listed.last_click ? `Last click ${span(age)} ago` : "No recent clicks"];
}

/** What keeps navtropy from alerting on any site, if anything does. */
export const impairment = ({ input }) =>
  input.problems.length > 0 && {
    tone: "shift", label: "Needs attention", title: "navtropy may miss what happens now", next: "input",
    notes: input.problems.map((problem) => `${sentence(problem)}.`),
  };

/** One site's `{tone, label, title, notes}`, with the `alert` or the `progress` behind them and the view to see `next`. */
export function status(context, site) {
  const { input, now, wallClock } = context;
  const alerts = context.alerts.filter((alert) => concerns(alert, site.name));
  if (offline) return ofReport(site, alerts.filter((alert) => alert.severity !== "info"));
  const [alert] = urgent(alerts).filter(({ site, kind }) => site != null && kind !== "health");
  if (alert) {
    const [tone, label] = standing(alert);
    return { tone, label, title: headline(alert), alert };
  }
  if (impairment(context)) return impairment(context);
  if (catchingUp(input)) {
    return {
      tone: "doubt", label: "Catching up", title: "Still reading the backlog",
      notes: [`Clicks up to ${moment(now)} are counted. Nothing can be said about the present yet.`],
    };
  }
  const age = wallClock - Date.parse(site.last_click);
  if (!(age < QUIET)) {
    return {
      tone: "doubt", label: "No clicks", title: site.last_click ? `No clicks for ${span(age)}` : "No recent clicks", next: "input",
      notes: [site.last_click && `The last came at about ${moment(site.last_click)}.`, "Nothing can be said about the present."],
    };
  }
  if (!site.learning.ready) return learning(site.learning, now);
  if (!site.learning.tested_links) return TOO_THIN;
  return {
    tone: "calm", label: "Normal", title: "Navigation is normal",
    notes: [unchanged(site.learning)],
  };
}

const unchanged = ({ tested_links: links }) =>
  `Nothing unexplained has changed on the ${plural(links, "main link")} with enough visitors to be tested.`;

const TOO_THIN = {
  tone: "neutral", label: "Few visitors", title: "Too few visitors to test any link",
  notes: ["Only requests that fail can raise an alert here."],
};

const learning = ({ progress, ready_at: ready }, now) => ({
  tone: "neutral", label: "Learning", title: "Learning what is normal", progress,
  notes: [ready ? `Alerts on links begin in ${span(Date.parse(ready) - now)}, at about ${moment(ready)}.`
    : "It starts once visitors have gone from page to page.",
    "The figures below are already live."],
});

function ofReport({ learning }, alerts) {
  if (alerts.length) {
    return {
      tone: "doubt", label: "Shifts found", title: `${plural(alerts.length, "alert")} would have fired`, next: "alerts",
      notes: [`The latest: ${sentence(alerts[0].summary)}`],
    };
  }
  if (!learning.ready) {
    return {
      tone: "neutral", label: "Too short", title: "Too little history to look for shifts", progress: learning.progress,
      notes: [`The input holds ${percent(learning.progress)} of the history that alerts need.`],
    };
  }
  if (!learning.tested_links) return TOO_THIN;
  return { tone: "calm", label: "Normal", title: "No shifts found", notes: [unchanged(learning)] };
}

export const statusVerdict = ({ tone, label, title, notes, progress, next }) =>
  verdict(tone, label, title, [
    notes.filter(Boolean).map((note) => html.p(note)),
    progress != null && meter(progress),
    next && next !== current().view && button(href(next), `See the ${next}`, true),
  ]);
