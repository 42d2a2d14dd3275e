// Which game is on the table, and the ways to put another there.

import { place, setPlace } from "./address.js";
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
import { aboutUnfinished } from "./wording.js";

const felt = byId("felt");
const welcome = felt.firstElementChild;

let sitting = null;
let changing = null;

function clearTable(title) {
  sitting?.leave();
  sitting = null;
  keepFitted(null);
  felt.setAttribute("aria-busy", false);
  document.title = title;
  byId("title").textContent = title;
}

function showWelcome() {
  clearTable("War");
  setPlace({}, { isCorrection: true });
  for (const part of ["stage", "record", "keys"]) fill(byId(part));
  fill(felt, welcome);
}

function tableFor(game) {
  if (game.rules.game === "classic") return ClassicTable;
  return game.watch ? WatchingTable : PlayingTable;
}

/** Puts `game` on the table as it stands; or, with a `turn`, as it stood then. */
async function sitDown(game, { turn, isCorrection } = {}) {
  const isStudied = turn != null && game.outcome && game.rules.game !== "classic";
  const rounds = isStudied && (await api.rounds(game.id));
  const Table = isStudied ? StudyingTable : tableFor(game);
  const shownTurn = isStudied ? Math.min(turn, game.turn - 1) : undefined;

  clearTable(game.title);
  setPlace({ id: game.id, turn: shownTurn }, { isCorrection });
  withdraw("refusal");
  sitting = new Sitting(game, (seat) => new Table(seat, rounds, shownTurn), host);
  fill(felt, sitting.table.layout.node);
  sitting.show(game);
  keepFitted(sitting.table.layout);
  closeDialogs();
  sitting.table.focus();
  announce(`${game.title}. ${sitting.table.describe()}`);
}

/** One change of game at a time: a second press meanwhile asks for the same thing. */
function oneAtATime(job) {
  return (...given) => {
    if (changing) return changing;
    changing = job(...given)
      .catch(complain)
      .finally(() => {
        changing = null;
      });
    return changing;
  };
}

async function deal(request) {
  try {
    await sitDown(await api.deal({ ...request, replace: false }));
  } catch (error) {
    const { game } = error;
    if (!game) throw error;
    const text = `${game.title}, ${aboutUnfinished(game)}. A new deal at this table erases it.`;
    const erase = await confirm({ title: "You have a game here", text, no: "Continue it", yes: "Erase it and deal" });
    if (erase === true) await sitDown(await api.deal({ ...request, replace: true }));
    else if (erase === false) await sitDown(game);
  }
}

const host = {
  deal: oneAtATime(deal),
  dealAgain: (game) => (game.opponents ? host.deal(requestFor(game)) : openMenu()),
  /** With a `turn`, a finished game is stepped through from there. */
  open: oneAtATime(async ({ id }, turn) => sitDown(await api.game(id), { turn })),
  replay: oneAtATime(async ({ id }, turn) => sitDown(await api.replay(id, turn))),
  /** Call this after erasing anything that the game on the table may mention. */
  refresh: () => sitting?.catchUp(),

  /** Clears the table if the game `id`, which is no longer saved, is on it. */
  forget(id) {
    if (sitting?.game.id === id) showWelcome();
  },

  /** Clears the table if a finished game is on it, since those go with the statistics. */
  forgetFinished() {
    if (sitting?.game.outcome) showWelcome();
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

/** For each dialog's key: the id of its button, and what opens it. */
const DIALOGS = {
  m: { id: "open-menu", open: openMenu },
  r: { id: "open-rules", open: () => openRules(sitting?.game.rules) },
  s: { id: "open-statistics", open: () => openStatistics(host) },
  l: { id: "open-log", open: openLog },
};

function pressKey(key) {
  if (!Object.hasOwn(DIALOGS, key)) return Boolean(sitting?.table.press(key));
  DIALOGS[key].open();
  return true;
}

/** Shows the game that the address names, or else the one called `fallback`, or else the menu. */
const followAddress = oneAtATime(async (fallback) => {
  const { id = fallback, turn } = place();
  const game = id && (await api.game(id).catch(complain));
  if (game && !game.lapsed) return sitDown(game, { turn, isCorrection: true });
  showWelcome();
  openMenu();
});

async function start() {
  const menu = await api.menu();
  const newAgents = startFrom(menu);

  const latestSave = menu.saves.find(({ begun }) => begun) ?? menu.saves[0];
  const last = place().id ? null : latestSave;
  if (last?.obstacle)
    notify(`Your saved game of ${last.title} is kept, but can’t go on here. ${last.obstacle}`, "refusal");
  await followAddress(last && !last.obstacle ? last.id : undefined);

  const unseated = sitting ? newAgents.filter((name) => !sitting.game.names.includes(name)) : [];
  if (unseated.length) notify(`The menu now offers ${unseated.join(", ")}.`, "offer");
}

for (const { id, open } of Object.values(DIALOGS)) onPress(byId(id), open);
onPress(byId("welcome"), openMenu);
onTableKey(pressKey);
byId("log").addEventListener("close", () => {
  if (!byId("log").open) byId("keys").before(byId("record"));
});
document.addEventListener("dialogopen", () => sitting?.table.pause?.());
document.addEventListener("visibilitychange", () => {
  if (document.hidden) sitting?.table.pause?.();
  else sitting?.catchUp();
});
window.addEventListener("focus", () => sitting?.catchUp());
window.addEventListener("popstate", async () => {
  const wanted = place();
  closeDialogs(); // This also withdraws a question that a change of game is waiting on.
  while (changing) await changing;
  setPlace(wanted, { isCorrection: true });
  followAddress();
});
setUpMenu(host);
start().catch(complain);
