// Messages above the table or inside the open dialog, and the sign of a slow reply.

import { byId, el, prose } from "./dom.js";
import { button } from "./input.js";

/** A notice stays until it is dismissed, or until `withdraw` is called for its `kind`. */
export function notify(message, kind = "news") {
  const area = byId("notices");
  if ([...area.children].some((notice) => notice.dataset.message === message)) return;
  const dismiss = button("×", () => notice.remove(), ".close", { "aria-label": "Dismiss" });
  const notice = el("div.notice", { "data-kind": kind, "data-message": message }, el("p", prose(message)), dismiss);
  area.append(notice);
}

export const complain = (error) => notify(error.message, error.status === 0 ? "offline" : "refusal");

export function withdraw(kind) {
  for (const notice of document.querySelectorAll(`.notice[data-kind=${kind}]`)) notice.remove();
}

export function showWaiting(isWaiting) {
  byId("waiting").hidden = !isWaiting;
}

/** A modal dialog makes the rest of the page inert, so both follow it. */
export function placeNotices() {
  const header =
    document.querySelector("#confirm[open] > header") ?? document.querySelector("dialog[open] > header") ?? byId("top");
  if (header.nextElementSibling !== byId("notices")) header.after(byId("notices"));
  header.firstElementChild.append(byId("waiting"));
}
