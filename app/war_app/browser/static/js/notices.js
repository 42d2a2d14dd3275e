// Messages that stay until they are dismissed, above the table or inside the open dialog.

import { byId, el } from "./dom.js";

/** A `passing` notice goes by itself with the next request that succeeds. */
export function notify(message, { passing = false } = {}) {
  const area = byId("notices");
  if ([...area.children].some((notice) => notice.firstChild.textContent === message)) return;
  const dismiss = el("button.close", { "aria-label": "Dismiss", onclick: () => notice.remove() }, "×");
  const notice = el("div.notice", { "data-passing": passing }, el("p", message), dismiss);
  area.append(notice);
  area.scrollIntoView({ block: "nearest" });
}

export const complain = (error) => notify(error.message, { passing: true });

export function clearComplaints() {
  for (const notice of document.querySelectorAll(".notice[data-passing]")) notice.remove();
}

/** A modal dialog makes the rest of the page inert, so the notices follow it. */
export function placeNotices() {
  (document.querySelector("dialog[open] > header") ?? document.querySelector(".top")).after(byId("notices"));
}
