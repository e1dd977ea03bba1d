// The views ask here, and are answered by the service or, in a saved report, by the file itself.

import { query } from "./route.js";

const PATIENCE = 30_000;
const saved = JSON.parse(document.getElementById("answers")?.textContent ?? "null");

export const offline = saved != null;

/** The question was heard and has no answer, as against a service that cannot be reached. */
export class Refusal extends Error {}

export const sitePath = (site, path = "") => `sites/${encodeURIComponent(site)}${path}`;

export async function get(path, params = {}) {
  if (offline) return recall(path, params);
  const address = new URL(`api/v1/${path}?${query(params)}`, location.origin + location.pathname);
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE) });
  if (response.ok) return response.json();
  if (response.status !== 404 && response.status !== 422) throw new Error(`HTTP ${response.status}`);
  const { detail } = await response.json();
  throw new Refusal(Array.isArray(detail) ? `${detail[0].loc.at(-1)}: ${detail[0].msg}` : detail);
}

/** The questions about `path` that a saved report can answer, each as `{params, answer}`. */
export const held = (path) => saved.filter((entry) => decodeURIComponent(path) === entry.path);

function recall(path, params) {
  const sorted = (values) => query(Object.fromEntries(Object.entries(values).sort()));
  const entry = held(path).find((candidate) => sorted(candidate.params) === sorted(params));
  if (entry) return entry.answer;
  throw new Refusal("A saved report holds only the busiest pages. navtropy serve answers for all");
}
