// Opening and closing the dialogs. The document hears "dialogopen" whenever one opens.

import { byId, fill } from "./dom.js";
import { button, onPress } from "./input.js";
import { placeNotices } from "./notices.js";

export const openDialog = () => document.querySelector("dialog[open]");

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
}

function show(dialog) {
  document.dispatchEvent(new Event("dialogopen"));
  dialog.showModal();
  placeNotices();
}

export function showDialog(id) {
  closeDialogs();
  show(byId(id));
}

/** Asks before something is erased, and resolves to whether the answer was `yes`; to null if there was none. */
export function confirm({ title, text, no, yes }) {
  const dialog = byId("confirm");
  const answer = (value) => () => dialog.close(value);
  fill(byId("confirm-title"), title);
  fill(byId("confirm-text"), text);
  const noButton = button(no, answer("no"), ".primary", { autofocus: true });
  const yesButton = button(yes, answer("yes"), ".danger");
  fill(byId("confirm-buttons"), noButton, yesButton);

  dialog.returnValue = "";
  show(dialog);
  return new Promise((resolve) => {
    const onClose = () => resolve(dialog.returnValue ? dialog.returnValue === "yes" : null);
    dialog.addEventListener("close", onClose, { once: true });
  });
}

for (const dialog of document.querySelectorAll("dialog")) {
  onPress(dialog.querySelector("header .close"), () => dialog.close());
  dialog.addEventListener("close", placeNotices);
}
