// Every node is made here. Strings only ever become text, so no name can turn into markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

const makers = (create) =>
  new Proxy({}, {
    get: (_, tag) => (first, ...rest) =>
      first?.constructor === Object
        ? fill(create(tag), first, rest)
        : fill(create(tag), null, [first, rest]),
  });

/** `html.a({href}, "text")`: the attributes are optional, and children may be nested arrays. */
export const html = makers((tag) => document.createElement(tag));
export const svg = makers((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

const drawings = new WeakMap();

/** A box whose content is `draw(width)`, so that drawings keep their text at its true size. */
export function fitted(attributes, draw) {
  const box = html.div({ ...attributes, "data-fitted": true });
  drawings.set(box, draw);
  return box;
}

export function drawFitted() {
  for (const box of document.querySelectorAll("[data-fitted]")) {
    if (box.dataset.fitted === String(box.clientWidth)) continue;
    box.dataset.fitted = box.clientWidth;
    box.replaceChildren(...[drawings.get(box)(box.clientWidth)].flat());
  }
}
