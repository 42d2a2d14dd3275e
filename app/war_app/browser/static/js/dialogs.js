// Opening and closing the dialogs. The document hears "dialogopen" whenever one opens.

import { byId } from "./dom.js";
import { placeNotices } from "./notices.js";

export const openDialog = () => document.querySelector("dialog[open]");

export function showDialog(id) {
  openDialog()?.close();
  document.dispatchEvent(new Event("dialogopen"));
  byId(id).showModal();
  placeNotices();
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector("header .close").addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", placeNotices);
  dialog.addEventListener("pointerdown", ({ target, clientX, clientY }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom)) dialog.close();
  });
}
