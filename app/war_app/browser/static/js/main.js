// The page's one game: loading it, sending its moves, and passing keys to its table.

import { api, POLL_MILLISECONDS } from "./api.js";
import { BiddingTable } from "./bidding.js";
import { ClassicTable } from "./classic.js";
import { openDialog, showDialog } from "./dialogs.js";
import { announce, byId, fill } from "./dom.js";
import { openMenu, readMenu, requestFor, setUpMenu } from "./menu.js";
import { clearComplaints, complain, notify } from "./notices.js";
import { openStatistics } from "./statistics.js";

const felt = byId("felt");
const welcome = felt.firstElementChild;

let game = null;
let table = null;
let moving = null; // the table whose move is under way
let dealing = false;
let polling;

function clearTable() {
  table?.leave();
  clearTimeout(polling);
  game = table = null;
  felt.setAttribute("aria-busy", false);
}

function sitDown(next) {
  clearTable();
  table = new (next.rules.game === "classic" ? ClassicTable : BiddingTable)(next, host);
  byId("title").textContent = document.title = next.title;
  history.replaceState(null, "", `#${next.id}`);
  fill(felt, table.node);
  update(next);
  openDialog()?.close();
  table.focus();
  announce(`${next.title}. ${table.describe()}`);
}

function update(next) {
  const waited = game?.solving != null;
  game = next;
  table.draw(game);
  clearTimeout(polling);
  if (game.solving != null) polling = setTimeout(catchUp, POLL_MILLISECONDS);
  else if (waited && !openDialog()) table.focus();
}

/** Shows what another tab or `war play` has done to this game, or how far an opponent's solve has come. */
async function catchUp() {
  if (!game || moving === table) return;
  const asked = game;
  try {
    const latest = await api.game(asked.id);
    if (game === asked && moving !== table && (latest.turn !== game.turn || game.solving != null || game.obstacle)) update(latest);
  } catch (error) {
    if (game === asked) fail(error);
    if (game === asked && error.status === 0 && game.solving != null) polling = setTimeout(catchUp, 5 * POLL_MILLISECONDS);
  }
}

function fail(error) {
  complain(error);
  if (error.game) update(error.game);
  if (error.status === 404) {
    host.forget(game?.id);
    openMenu();
  }
}

const host = {
  /** Plays one move, and answers "played", "failed", or "busy" if another is still under way. */
  async move(choice) {
    if (moving === table || game.outcome) return "busy";
    const at = (moving = table);
    felt.setAttribute("aria-busy", true);
    try {
      const next = await api.move(game, choice);
      if (at !== table) return "played";
      clearComplaints();
      game = next;
      await at.reveal(next);
      if (next.outcome && at === table && !openDialog()) at.focus();
      return "played";
    } catch (error) {
      if (at === table) fail(error);
      return "failed";
    } finally {
      if (moving === at) moving = null;
      if (at === table) felt.setAttribute("aria-busy", false);
    }
  },

  async deal(request) {
    if (dealing) return;
    dealing = true;
    await api.deal(request).then((next) => (clearComplaints(), sitDown(next)), complain);
    dealing = false;
  },

  dealAgain: () => (game.opponents ? host.deal(requestFor(game)) : openMenu()),

  resume: (id) => api.game(id).then(sitDown, complain),

  /** Clears the table if the game `id`, which is no longer saved, is on it. */
  forget(id) {
    if (game?.id !== id) return;
    clearTable();
    history.replaceState(null, "", location.pathname);
    byId("title").textContent = document.title = "War";
    for (const part of ["stage", "record", "keys"]) fill(byId(part));
    fill(felt, welcome);
  },
};

function openRules() {
  byId(`rules-${game?.rules.game ?? "tactic"}`).open = true;
  showDialog("rules");
}

const SHORTCUTS = { m: openMenu, r: openRules, s: openStatistics };

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || openDialog()) return;
  const key = event.key.toLowerCase();
  // A key that is held down must not play a card a moment.
  if (event.repeat && key === "enter") event.preventDefault();
  if (event.repeat && !key.startsWith("arrow")) return;
  if (Object.hasOwn(SHORTCUTS, key)) SHORTCUTS[key]();
  else if (!table?.press(key)) return;
  event.preventDefault();
});
document.addEventListener("dialogopen", () => table?.pause?.());
document.addEventListener("visibilitychange", () => (document.hidden ? table?.pause?.() : catchUp()));
window.addEventListener("focus", catchUp);
byId("open-menu").addEventListener("click", openMenu);
byId("welcome").addEventListener("click", openMenu);
byId("open-rules").addEventListener("click", openRules);
byId("open-statistics").addEventListener("click", openStatistics);
setUpMenu(host);

/** Goes on with the game in the address, or else the last unfinished one, or else offers the menu. */
async function start() {
  const saves = await readMenu();
  const named = /^#[0-9a-f]+$/.test(location.hash) && (await api.game(location.hash.slice(1)).catch(() => null));
  const [last] = saves;
  if (named) return sitDown(named);
  if (last?.obstacle) notify(`Your saved game of ${last.title} is kept, but can’t go on here. ${last.obstacle}`, { passing: true });
  if (last && !last.obstacle) return host.resume(last.id);
  return openMenu();
}

start().catch(complain);
