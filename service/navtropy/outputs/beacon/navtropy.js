// Tells navtropy each page that is shown and the page before it. No cookie, no storage.
(({ parameters, tags }) => {
  const script = document.currentScript;
  if (window.navtropyLoaded || top !== self) return;
  window.navtropyLoaded = true;
  const endpoint = new URL("navtropy-beacon", script.src);
  const waiting = [];
  let current, sending;

  // A page is its path, any #/route, and those query parameters that name pages.
  const pageOf = (address) => {
    const url = new URL(address);
    const [route, routeQuery] = /^#!?\//.test(url.hash) ? url.hash.split("?") : [""];
    const kept = (query) => {
      const pairs = [...new URLSearchParams(query)].filter(([name]) => parameters.includes(name));
      return pairs.length ? "?" + new URLSearchParams(pairs) : "";
    };
    return url.pathname + kept(url.search) + route + kept(routeQuery);
  };

  const post = (body) =>
    fetch(endpoint, {
      method: "POST", body, keepalive: true, credentials: "omit", referrerPolicy: "origin",
    }).catch(() => {});

  // One at a time, because the server dates them as they arrive.
  const send = async () => {
    if (sending) return;
    sending = true;
    while (waiting.length) await post(waiting.shift());
    sending = false;
  };

  const report = (before) => {
    const { release, variant } = script.dataset;
    const query = new URLSearchParams(location.search);
    const tag = tags.findIndex((name) => query.has(name));
    current = pageOf(location);
    waiting.push(JSON.stringify({ page: current, before, release, variant, tag }));
    send();
  };

  // The referrer lacks the route, and after Back or a reload it is still that of the first visit.
  const arrived = (type) => {
    if (type === "reload") return report(pageOf(location));
    const entry = window.navigation?.activation?.from?.url;
    const address = entry || (type !== "back_forward" && document.referrer);
    if (!address) return report();
    const url = new URL(address);
    if (url.origin !== location.origin) return report(`${url.protocol}//${url.host}`);
    const lacksRoute = !entry && url.pathname === location.pathname && /^#!?\//.test(location.hash);
    report(lacksRoute ? undefined : pageOf(url));
  };

  const moved = () => pageOf(location) !== current && report(current);

  const start = () => {
    for (const name of ["pushState", "replaceState"]) {
      const original = history[name];
      history[name] = function (...given) {
        const result = original.apply(this, given);
        moved();
        return result;
      };
    }
    for (const name of ["popstate", "hashchange"]) addEventListener(name, moved);
    window.navigation?.addEventListener("navigatesuccess", moved);
    addEventListener("pageshow", (event) => event.persisted && arrived("back_forward"));
    addEventListener("pagehide", () => waiting.splice(0).forEach(post));
    arrived(performance.getEntriesByType("navigation")[0]?.type);
  };

  if (document.prerendering) document.addEventListener("prerenderingchange", start, { once: true });
  else start();
})(SETTINGS);
