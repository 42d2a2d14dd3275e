// Building elements. Strings always become text, so no name can turn into markup.

export const byId = (id) => document.getElementById(id);

/** Children may be nested in arrays. False, null and empty text are left out, so `condition && child` works. */
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function dress(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (name.startsWith("aria-")) node.setAttribute(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

/** `el("p.hint.wide", {id: "x", "--share": 0.5}, ...children)`; the attributes are optional. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const hasAttributes = children[0]?.constructor === Object;
  const attributes = hasAttributes ? children.shift() : {};
  return dress(node, attributes, children);
}

/** The end of a selector, with the classes that apply: `classesIf({ won: true, lost: false })` is `".won"`. */
export function classesIf(conditions) {
  const names = Object.keys(conditions).filter((name) => conditions[name]);
  return names.map((name) => `.${name}`).join("");
}

export function svg(tag, attributes, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...present(children));
}

/** Text for screen readers alone. */
export const unseen = (text) => el("span.unseen", text);

/** Marks what screen readers should skip, because text nearby says the same. */
export function decoration(node) {
  node.setAttribute("aria-hidden", "true");
  return node;
}

export function announce(text) {
  byId("announcer").textContent = text;
}

export const percent = (fraction) => `${Math.round(100 * fraction)}%`;

/** A cost, with a decimal while it is small. One that is there at all never reads as 0. */
export function finePercent(fraction) {
  if (fraction < 0.0005) return "<0.1%";
  const decimals = fraction < 0.0995 ? 1 : 0;
  return `${(100 * fraction).toFixed(decimals)}%`;
}

/** A message from the server, which puts commands between backticks. */
export function prose(text) {
  const parts = text.split("`").map((part, place) => (place % 2 === 1 ? el("code", part) : part));
  return el("span", parts);
}

export const upTo = (count) => Array.from({ length: count }, (_, place) => place + 1);

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function progressBar(label, fraction) {
  return el("label.progress", `${label} ${percent(fraction)}`, el("progress", { value: fraction }));
}

export function dataTable(label, headers, rows) {
  const headerCells = headers.map((header) => el("th", { scope: "col" }, header));
  const table = el("table", el("thead", el("tr", headerCells)), el("tbody", rows));
  return el("div.scrolls", { tabindex: 0, role: "region", "aria-label": label }, table);
}
