// The views ask here, and are answered by the service or, in a saved report, by the file itself.

import { query } from "./route.js";

const PATIENCE = 30_000;
const saved = JSON.parse(document.getElementById("answers")?.textContent ?? "null");

export const offline = saved != null;

/** The question was heard and has no answer, as against a service that cannot be used. */
export class Refusal extends Error {}

/** The site goes in the query, because proxies decode or refuse a slash in a path. */
export const siteApi = (site) => (path = "", params = {}) => get(`sites/-${path}`, { site, ...params });

export const get = async (path, params = {}) => (offline ? recall(path, params) : request(path, params));

export const send = (method, path, body) =>
  request(path, {}, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

async function request(path, params, options) {
  const address = new URL(`api/v1/${path}?${query(params)}`, location.origin + location.pathname);
  const response = await fetch(address, { ...options, signal: AbortSignal.timeout(PATIENCE) }).catch((error) => {
    throw new Error(`navtropy is not answering (${error.message})`);
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  if (response.status === 401) throw new Error("navtropy no longer accepts your token. Reload the page to give the new one");
  // An error page from a proxy is not JSON.
  const { detail } = await response.json().catch(() => ({}));
  if (detail == null) throw new Error(`navtropy is not answering (HTTP ${response.status})`);
  if (![404, 409, 422, 429].includes(response.status)) throw new Error(`navtropy says: ${detail}`);
  throw new Refusal(Array.isArray(detail) ? `${detail[0].loc.at(-1)}: ${detail[0].msg}` : detail);
}

/** The parameters of each question about `path` that a saved report can answer for a site. */
export const held = (site, path) =>
  saved.filter((entry) => entry.path === `sites/-${path}` && entry.params.site === site).map((entry) => entry.params);

/** The parameters with which a saved report asked `path` about an alert, if it did. */
export const askedAbout = (alert, path) =>
  saved.find((entry) => entry.alert === alert.id && entry.path === `sites/-${path}`)?.params;

function recall(path, params) {
  const sorted = (values) => query(Object.fromEntries(Object.entries(values).sort()));
  const entry = saved.find((candidate) => candidate.path === path && sorted(candidate.params) === sorted(params));
  if (entry) return entry.answer;
  throw new Refusal("A saved report holds only the busiest pages, and the periods of its alerts. navtropy serve answers for all");
}

/** For a part of a view that the rest can do without. */
export const orNothing = (answer) =>
  answer.catch((error) => {
    if (error instanceof Refusal) return null;
    throw error;
  });
