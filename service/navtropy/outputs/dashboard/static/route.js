// All that is on screen follows from the address, so any view can be shared as a link.

const CARRIED = ["site", "range", "start", "end"];

export function current() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { ...Object.fromEntries(new URLSearchParams(query)), view };
}

export const query = (params) =>
  String(new URLSearchParams(Object.entries(params).filter(([, value]) => value != null)));

let shown = {};

/** Links name the site and the view even when the address left them to defaults, which may change. */
export function showing(site, view) {
  shown = { site, view };
}

/** The address of a view, for the same site and time unless `params` say otherwise. */
export function href(view, params = {}) {
  const route = { ...current(), ...shown };
  const kept = Object.fromEntries(CARRIED.map((name) => [name, route[name]]));
  return `#/${view}?${query({ ...kept, ...params })}`;
}

/** The present address with some parameters changed. */
export function amended(params) {
  const { view, ...rest } = { ...current(), ...shown };
  return href(view, { ...rest, ...params });
}

/** The paths through a page. From those of another, the period, the level and the segment stay. */
export const pathsOf = (page) =>
  shown.view === "flow" ? amended({ page, other: null }) : href("flow", { page });

export function go(address) {
  location.hash = address;
}
