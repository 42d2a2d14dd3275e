// The menu's list of half-played games.

import { api } from "./api.js";
import { confirm } from "./dialogs.js";
import { byId, el, fill } from "./dom.js";
import { button } from "./input.js";
import { complain } from "./notices.js";
import { aboutGame, dailyLine, scoreLine, stageOf } from "./wording.js";

/** Draws what the server's menu says of the saves and the Daily. `host` resumes and forgets games: see main.js. */
export function drawUnfinished({ saves, daily }, host) {
  const listed = saves.filter(({ begun, obstacle }) => begun || obstacle);
  byId("saves").hidden = byId("to-saves").hidden = !listed.length;
  fill(byId("to-saves"), `${listed.length} unfinished`);
  fill(byId("save-list"), listed.map((save) => line(save, host)));
  fill(byId("daily-state"), (daily.done || daily.streak > 0) && dailyLine(daily));
}

function line(save, host) {
  const { id, title, obstacle } = save;
  const detail = [...aboutGame(save), stageOf(save), scoreLine(save)].join(" · ");
  const discard = async () => {
    if (!(await confirm({ title: "Discard this game?", text: `${title}, ${detail}.`, no: "Keep it", yes: "Discard" }))) return;
    try {
      await api.discard(id);
      host.forget(id);
      drawUnfinished(await api.menu(), host);
      byId("deal").focus();
    } catch (error) {
      complain(error);
    }
  };
  return el(
    "li",
    el("div", el("b", title), el("span", detail), obstacle && el("span.bad", obstacle)),
    button("Discard", discard, ".quiet", { "aria-label": `Discard ${title}, ${detail}` }),
    button("Continue", () => host.resume(id), "", { disabled: Boolean(obstacle), "aria-label": `Continue ${title}, ${detail}` }),
  );
}
