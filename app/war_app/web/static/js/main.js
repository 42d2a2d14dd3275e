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
import { aboutGame, scoreLine, stageOf } from "./wording.js";

const felt = byId("felt");
const welcome = felt.firstElementChild;

let sitting = null;
let changing = null;

function clearTable(title) {
  sitting?.leave();
  sitting = null;
  keepFitted(null);
  felt.setAttribute("aria-busy", false);
  byId("title").textContent = document.title = title;
}

function showWelcome() {
  clearTable("War");
  setPlace({}, { isCorrection: true });
  for (const part of ["stage", "record", "keys"]) fill(byId(part));
  fill(felt, welcome);
}

/** Puts `game` on the table as it stands; or, with a `turn`, as it stood then. */
async function sitDown(game, { turn, isCorrection } = {}) {
  const isStudied = turn != null && game.outcome && game.rules.game !== "classic";
  const rounds = isStudied && (await api.rounds(game.id));
  const Table = isStudied ? StudyingTable : game.rules.game === "classic" ? ClassicTable : game.watch ? WatchingTable : PlayingTable;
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
const oneAtATime = (job) => (...given) =>
  (changing ??= job(...given)
    .catch(complain)
    .finally(() => (changing = null)));

async function deal(request) {
  try {
    await sitDown(await api.deal({ ...request, replace: false }));
  } catch (error) {
    const { game } = error;
    if (!game) throw error;
    const text = `${game.title}, ${[...aboutGame(game), stageOf(game), scoreLine(game)].join(" · ")}. A new deal at this table erases it.`;
    const erase = await confirm({ title: "You have a game here", text, no: "Continue it", yes: "Erase it and deal" });
    if (erase != null) await sitDown(erase ? await api.deal({ ...request, replace: true }) : game);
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
  forget: (id) => sitting?.game.id === id && showWelcome(),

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
  const last = place().id ? null : (menu.saves.find(({ begun }) => begun) ?? menu.saves[0]);
  if (last?.obstacle) notify(`Your saved game of ${last.title} is kept, but can’t go on here. ${last.obstacle}`, "refusal");
  await followAddress(last && !last.obstacle ? last.id : undefined);
  const unseated = sitting ? newAgents.filter((name) => !sitting.game.names.includes(name)) : [];
  if (unseated.length) notify(`The menu now offers ${unseated.join(", ")}.`, "offer");
}

for (const [id, open] of Object.values(DIALOGS)) onPress(byId(id), open);
onPress(byId("welcome"), openMenu);
onTableKey((key) => (Object.hasOwn(DIALOGS, key) ? (DIALOGS[key][1](), true) : Boolean(sitting?.table.press(key))));
byId("log").addEventListener("close", () => byId("log").open || byId("keys").before(byId("record")));
document.addEventListener("dialogopen", () => sitting?.table.pause?.());
document.addEventListener("visibilitychange", () => (document.hidden ? sitting?.table.pause?.() : sitting?.catchUp()));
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
