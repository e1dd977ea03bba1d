// What an operator can do about an alert: accept its change, or mute its page.

import { offline, send } from "./api.js";
import { html } from "./dom.js";
import { moment } from "./format.js";
import { card, table } from "./parts.js";

const MUTE_HOURS = { 1: "for an hour", 4: "for 4 hours", 24: "for a day", 168: "for a week" };

/** A button that asks `question`, if there is one, and then does `act(form)`. */
function action({ refresh }, words, act, { question, fields } = {}) {
  const onsubmit = async (event) => {
    event.preventDefault();
    const { target: form } = event;
    if (question && !confirm(question)) return;
    form.querySelector("output").textContent = await act(form).then(() => "", (error) => `${error.message}.`);
    refresh();
  };
  return html.form({ class: "action", "data-key": words, onsubmit },
    html.button(words), fields, html.output({ "data-keep": true }));
}

export function alertActions(alert, context) {
  if (offline || alert.ended || alert.site == null || alert.kind === "health") return [];
  const accept = () => send("POST", `alerts/${alert.id}/accept`);
  const mute = (form) => send("POST", "mutes", { site: alert.site, page: alert.page ?? "*", minutes: 60 * form.hours.value });
  const hours = html.select({ name: "hours", "aria-label": "How long to mute" },
    Object.entries(MUTE_HOURS).map(([value, words]) => html.option({ value }, words)));
  return [
    alert.kind !== "silence" && action(context, "Accept", accept,
      { question: "Was this change intended? The alert will end, and the change will be learned as normal." }),
    !alert.muted_until && action(context, alert.page ? "Mute this page" : "Mute this site", mute, { fields: hours }),
  ];
}

export function mutesCard(context) {
  const mutes = context.mutes.filter((mute) => mute.site == null || mute.site === context.site);
  return mutes.length > 0 && card("Muted", "Alerts on these pages are shown here, but not pushed.", table(mutes, [
    ["Page", (mute) => [mute.page === "*" ? "All pages" : html.code(mute.page), mute.reason && html.small(mute.reason)]],
    ["Until", (mute) => moment(mute.until)],
    ["", (mute) => action(context, "Unmute", () => send("DELETE", `mutes/${mute.id}`))],
  ]));
}
