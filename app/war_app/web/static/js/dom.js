// Building elements. Strings always become text, so no name can turn into markup.

export const byId = (id) => document.getElementById(id);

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
  return dress(node, children[0]?.constructor === Object ? children.shift() : {}, children);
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

export const percent = (share) => `${Math.round(100 * share)}%`;

/** A cost, with a decimal while it is small. One that is there at all never reads as 0. */
export const finePercent = (share) => `${share < 0.0005 ? "<0.1" : (100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;

/** A message from the server, which puts commands between backticks. */
export const prose = (text) => el("span", text.split("`").map((part, place) => (place % 2 ? el("code", part) : part)));

export const upTo = (count) => Array.from({ length: count }, (_, place) => place + 1);

export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function progressBar(label, share) {
  return el("label.progress", `${label} ${percent(share)}`, el("progress", { value: share }));
}

export function dataTable(label, headers, rows) {
  const head = el("thead", el("tr", headers.map((header) => el("th", { scope: "col" }, header))));
  return el("div.scrolls", { tabindex: 0, role: "region", "aria-label": label }, el("table", head, el("tbody", rows)));
}
