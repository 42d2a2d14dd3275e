// Messages above the table or inside the open dialog, and the sign of a slow reply.

import { byId, el, prose } from "./dom.js";
import { button } from "./input.js";

let focusedBefore = null;
document.addEventListener("focusin", ({ target }) => {
  if (!target.closest("#notices")) focusedBefore = target;
});

/** A notice stays until it is dismissed, or until `withdraw` is called for its `kind`. */
export function notify(message, kind = "news") {
  const area = byId("notices");
  if ([...area.children].some((notice) => notice.dataset.message === message)) return;
  const dismiss = button("×", () => remove(notice), ".close", { "aria-label": "Dismiss" });
  const notice = el("div.notice", { "data-kind": kind, "data-message": message }, el("p", prose(message)), dismiss);
  area.prepend(notice); // A small screen may have room for only the newest.
  area.scrollTop = 0;
}

export const complain = (error) => notify(error.message, error.status === 0 ? "offline" : "refusal");

export function withdraw(kind) {
  for (const notice of document.querySelectorAll(`.notice[data-kind=${kind}]`)) remove(notice);
}

/** If the notice has the focus, that goes back to where it came from. */
function remove(notice) {
  if (notice.contains(document.activeElement)) focusedBefore?.focus({ preventScroll: true });
  notice.remove();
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
