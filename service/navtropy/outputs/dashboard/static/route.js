// All that is on screen follows from the address, so any view can be shared as a link.

const CARRIED = ["site", "range", "start", "end"];

export function current() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { ...Object.fromEntries(new URLSearchParams(query)), view: view || "overview" };
}

export const query = (params) =>
  String(new URLSearchParams(Object.entries(params).filter(([, value]) => value != null)));

let shownSite;

/** Links name the site even when the address left it to the default, which may change. */
export function showing(site) {
  shownSite = site;
}

/** The address of a view, for the same site and time unless `params` say otherwise. */
export function href(view, params = {}) {
  const route = { ...current(), site: shownSite };
  const kept = Object.fromEntries(CARRIED.map((name) => [name, route[name]]));
  return `#/${view}?${query({ ...kept, ...params })}`;
}

/** The present address with some parameters changed. */
export function amended(params) {
  const { view, ...rest } = current();
  return href(view, { ...rest, ...params });
}

export function go(address) {
  location.hash = address;
}
