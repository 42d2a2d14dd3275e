// The menu's list of half-played games.

import { api } from "./api.js";
import { confirm } from "./dialogs.js";
import { byId, el, fill, prose } from "./dom.js";
import { button } from "./input.js";
import { complain } from "./notices.js";
import { aboutUnfinished, dailyLine } from "./wording.js";

/** Draws what the server's menu says of the saves and the Daily. `host` resumes and forgets games: see main.js. */
export function drawUnfinished({ saves, watched, daily }, host) {
  const listed = [...saves, ...watched].filter(({ begun, obstacle }) => begun || obstacle);
  const lines = listed.map((save) => line(save, daily, host));
  byId("saves").hidden = listed.length === 0;
  byId("to-saves").hidden = listed.length === 0;
  fill(byId("to-saves"), `${listed.length} unfinished`);
  fill(byId("save-list"), lines);
  fill(byId("daily-state"), (daily.done || daily.streak > 0) && dailyLine(daily));
}

function line(save, daily, host) {
  const { id, title, obstacle } = save;
  const detail = aboutUnfinished(save);
  const discard = async () => {
    let text = `${title}, ${detail}.`;
    if (save.date === daily.date && !daily.done) {
      text += " A Daily has one go, so it will be played out and counted, with the guesses so far.";
    }
    const isSure = await confirm({ title: "Discard this game?", text, no: "Keep it", yes: "Discard" });
    if (!isSure) return;

    try {
      await api.discard(id);
      host.forget(id);
      host.refresh();
      drawUnfinished(await api.menu(), host);
      byId("deal").focus();
    } catch (error) {
      complain(error);
    }
  };
  return el(
    "li",
    el("div", el("b", title), el("span", detail), obstacle && el("span.bad", prose(obstacle))),
    button("Discard", discard, ".quiet", { "aria-label": `Discard ${title}, ${detail}` }),
    button("Continue", () => host.open(save), "", {
      disabled: Boolean(obstacle),
      "aria-label": `Continue ${title}, ${detail}`,
    }),
  );
}
