// Which game is on the table, and the ways to put another there.

import { api } from "./api.js";
import { ClassicTable } from "./classic.js";
import { closeDialogs, confirm, showDialog } from "./dialogs.js";
import { announce, byId, fill } from "./dom.js";
import { keepFitted } from "./fit.js";
import { onPress, onTableKey } from "./input.js";
import { openMenu, requestFor, setUpMenu, startFrom } from "./menu.js";
import { complain, notify, withdraw } from "./notices.js";
import { PlayingTable } from "./playing.js";
import { openRules } from "./rules.js";
import { Sitting } from "./sitting.js";
import { openStatistics } from "./statistics.js";
import { StudyingTable } from "./studying.js";
import { WatchingTable } from "./watching.js";
import { aboutGame, scoreLine, stageOf } from "./wording.js";

const felt = byId("felt");
const welcome = felt.firstElementChild;

let sitting = null;
let isChanging = false;

function clearTable(title, hash) {
  sitting?.leave();
  sitting = null;
  keepFitted(null);
  felt.setAttribute("aria-busy", false);
  byId("title").textContent = document.title = title;
  history.replaceState(null, "", location.pathname + hash);
}

function usualTable(seat) {
  const { rules, watch } = seat.game;
  return new (rules.game === "classic" ? ClassicTable : watch ? WatchingTable : PlayingTable)(seat);
}

function sitDown(game, tableFor = usualTable) {
  clearTable(game.title, `#${game.id}`);
  withdraw("refusal");
  sitting = new Sitting(game, tableFor, host);
  fill(felt, sitting.table.layout.node);
  sitting.show(game);
  keepFitted(sitting.table.layout);
  closeDialogs();
  sitting.table.focus();
  announce(`${game.title}. ${sitting.table.describe()}`);
}

/** One change of game at a time: a second press meanwhile asks for the same thing. */
const oneAtATime = (job) => async (...given) => {
  if (isChanging) return;
  isChanging = true;
  await job(...given).catch(complain);
  isChanging = false;
};

async function deal(request) {
  try {
    sitDown(await api.deal({ ...request, replace: false }));
  } catch (error) {
    const { game } = error;
    if (!game) throw error;
    const text = `${game.title}, ${[...aboutGame(game), stageOf(game), scoreLine(game)].join(" · ")}. A new deal at this table erases it.`;
    const erase = await confirm({ title: "You have a game here", text, no: "Continue it", yes: "Erase it and deal" });
    if (erase != null) sitDown(erase ? await api.deal({ ...request, replace: true }) : game);
  }
}

async function study(game, turn) {
  const rounds = await api.rounds(game.id);
  sitDown(game, (seat) => new StudyingTable(seat, rounds, turn));
}

const host = {
  deal: oneAtATime(deal),
  dealAgain: (game) => (game.opponents ? host.deal(requestFor(game)) : openMenu()),
  resume: oneAtATime(async (id) => sitDown(await api.game(id))),
  replay: oneAtATime(async ({ id }, turn) => sitDown(await api.replay(id, turn))),
  study: oneAtATime(study),
  openPast: oneAtATime(async ({ id, rules }) => (rules.game === "classic" ? sitDown(await api.game(id)) : study(await api.game(id), 0))),

  /** Clears the table if the game `id`, which is no longer saved, is on it. */
  forget(id) {
    if (sitting?.game.id !== id) return;
    clearTable("War", "");
    for (const part of ["stage", "record", "keys"]) fill(byId(part));
    fill(felt, welcome);
  },

  lose(id) {
    host.forget(id);
    openMenu();
  },
};

/** Where the list of rounds has no room beside the table, a dialog borrows it. */
function openLog() {
  byId("log-body").append(byId("record"));
  showDialog("log");
}

const DIALOGS = {
  m: ["open-menu", openMenu],
  r: ["open-rules", () => openRules(sitting?.game.rules)],
  s: ["open-statistics", () => openStatistics(host)],
  l: ["open-log", openLog],
};

for (const [id, open] of Object.values(DIALOGS)) onPress(byId(id), open);
onPress(byId("welcome"), openMenu);
onTableKey((key) => (Object.hasOwn(DIALOGS, key) ? (DIALOGS[key][1](), true) : Boolean(sitting?.table.press(key))));
byId("log").addEventListener("close", () => byId("log").open || byId("keys").before(byId("record")));
document.addEventListener("dialogopen", () => sitting?.table.pause?.());
document.addEventListener("visibilitychange", () => (document.hidden ? sitting?.table.pause?.() : sitting?.catchUp()));
window.addEventListener("focus", () => sitting?.catchUp());
setUpMenu(host);

/** Goes on with the game in the address, or else the last unfinished one, or else offers the menu. */
async function start() {
  const menu = await api.menu();
  startFrom(menu);
  const named = /^#[0-9a-f]+$/.test(location.hash) && (await api.game(location.hash.slice(1)).catch(() => null));
  const last = menu.saves.find(({ begun }) => begun) ?? menu.saves[0];
  if (named) return sitDown(named);
  if (last?.obstacle) notify(`Your saved game of ${last.title} is kept, but can’t go on here. ${last.obstacle}`, "refusal");
  if (last && !last.obstacle) return host.resume(last.id);
  return openMenu();
}

start().catch(complain);
