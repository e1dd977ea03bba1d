// Every node is made here. Strings only ever become text, so no name can turn into markup.

const RIGHT_TO_LEFT = "[\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc]";
const RIGHT_TO_LEFT_RUN = new RegExp(`(${RIGHT_TO_LEFT}(?:[^A-Za-z/→(]*${RIGHT_TO_LEFT})?)`, "g");

/** Unless it is set apart, an Arabic or Hebrew name reverses the arrows and numbers around it. */
function isolated(text, parent) {
  const takesElements = parent instanceof HTMLElement && parent.localName !== "option";
  if (!takesElements) return text.replace(RIGHT_TO_LEFT_RUN, "\u2068$1\u2069");
  return text.split(RIGHT_TO_LEFT_RUN).map((piece, at) =>
    at % 2 ? Object.assign(document.createElement("bdi"), { textContent: piece }) : piece);
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);
const handlers = new WeakMap();

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) handlers.set(node, { ...handlers.get(node), [name]: (node[name] = value) });
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children).flatMap((child) => (child instanceof Node ? child : isolated(String(child), node))));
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

const identity = (node) => `${node.nodeName} ${node.dataset?.key}`;

/**
 * Gives `parent` these children by changing only what differs, so that typed text, a selection and
 * the focus survive. `data-key` tells siblings apart, and `data-keep` leaves a node as it is.
 */
export function patch(parent, ...children) {
  const fresh = [...fill(parent.cloneNode(), null, children).childNodes];
  patchChildren(parent, fresh);
}

function patchChildren(parent, fresh) {
  const wanted = new Set(fresh.map(identity));
  for (const node of [...parent.childNodes]) if (!wanted.has(identity(node))) node.remove();
  let old = parent.firstChild;
  for (const node of fresh) {
    if (old && identity(old) === identity(node)) {
      patchNode(old, node);
      old = old.nextSibling;
    } else parent.insertBefore(node, old);
  }
  while (old?.nextSibling) old.nextSibling.remove();
  old?.remove();
}

function patchNode(old, node) {
  if (old instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  if (old.hasAttribute("data-keep")) return;
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) {
    // The content security policy refuses a style that is set as an attribute.
    if (name === "style") old.style.cssText = value;
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name in handlers.get(old)) old[name] = null;
  handlers.set(old, handlers.get(node));
  Object.assign(old, handlers.get(node));
  if (drawings.has(node)) drawings.get(old).draw = drawings.get(node).draw;
  else patchChildren(old, [...node.childNodes]);
}

const drawings = new WeakMap();

/**
 * A box whose content is `draw(width, memory)`, so that drawings keep their text at its true size.
 * `memory` is an object that lasts from one drawing to the next.
 */
export function fitted(kind, draw) {
  const box = html.div({ class: kind, "data-key": kind, "data-fitted": true });
  drawings.set(box, { draw, memory: {} });
  return box;
}

export function drawFitted() {
  for (const box of document.querySelectorAll("[data-fitted]")) {
    if (box.dataset.fitted === String(box.clientWidth)) continue;
    box.dataset.fitted = box.clientWidth;
    const { draw, memory } = drawings.get(box);
    patch(box, draw(box.clientWidth, memory));
  }
}
