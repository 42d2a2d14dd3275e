// The menu: choosing a game and its opponents, or going back to an unfinished one.

import { api } from "./api.js";
import { showDialog } from "./dialogs.js";
import { byId, el, fill } from "./dom.js";
import { complain, notify } from "./notices.js";

const form = byId("new-game");
const field = (name) => form.elements[name];
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, place) => first + place);
const isClassic = () => field("game").value === "classic";
const seatChoices = () => [...byId("opponents").querySelectorAll("select")];

let host;
let saves = [];
let offered = []; // the opponents, as the server described them for the rules in the form
let picked = []; // by seat, the ids that the player chose; the other seats take the server's suggestion
let refreshing = Promise.resolve();
let hasRules = false;

/** What the server needs to deal a game like this one again. */
export function requestFor({ rules: { game, mode, cards, ties }, opponents }) {
  return game === "classic" ? { game, mode } : { game, cards, ties, opponents };
}

function request() {
  const rules = { game: field("game").value, mode: field("mode").value, cards: Number(field("cards").value), ties: field("ties").value };
  return requestFor({ rules, opponents: seatChoices().map(({ value }) => value) });
}

function setRules(rules) {
  for (const name of ["game", "players", "cards", "ties"]) field(name).value = rules[name];
}

/** Fetches the saves, and passes on any news of damage. */
export async function readMenu() {
  const menu = await api.menu();
  menu.notices.forEach((notice) => notify(notice));
  saves = menu.saves;
  if (!hasRules) setRules(menu.rules);
  hasRules = true;
  return saves;
}

export async function openMenu() {
  showDialog("menu");
  form.querySelector("[name=game]:checked").focus();
  refresh({ withSaves: true });
  await refreshing;
}

/** Refreshes run one after another, and a deal waits for them, so it always matches what the form shows. */
function refresh({ withSaves = false, usualCards = false } = {}) {
  drawPanels();
  refreshing = refreshing.then(async () => {
    try {
      if (withSaves) drawSaves(await readMenu());
      drawPanels();
      if (!isClassic()) await fetchOpponents(usualCards);
      describe();
    } catch (error) {
      complain(error);
    }
  });
}

function drawPanels() {
  byId("bidding-options").hidden = isClassic();
  byId("classic-options").hidden = !isClassic();
}

async function fetchOpponents(usualCards) {
  const names = ["game", "players", "ties", ...(usualCards ? [] : ["cards"])];
  const { rules, opponents, defaults } = await api.opponents(names.map((name) => [name, field(name).value]));
  if (usualCards) field("cards").value = rules.cards;
  offered = opponents;
  const focused = seatChoices().indexOf(document.activeElement);
  const fits = (id) => offered.some((entry) => entry.id === id && !entry.refusal);
  fill(byId("opponents"), defaults.map((suggested, seat) => seatChoice(seat, fits(picked[seat]) ? picked[seat] : suggested)));
  seatChoices()[focused]?.focus();
}

function seatChoice(seat, chosen) {
  // An agent that brings its own rules stays on offer: picking it sets them.
  const option = ({ id, name, refusal, rules }) => el("option", { value: id, selected: id === chosen, disabled: Boolean(refusal) && !rules }, name);
  const groups = [...new Set(offered.map(({ group }) => group))].map((label) =>
    el("optgroup", { label }, offered.filter(({ group }) => group === label).map(option)),
  );
  return el("label", `Seat ${seat + 2}`, el("select", { "data-seat": seat }, groups));
}

function describe(seat = 0) {
  const entry = offered.find(({ id }) => id === seatChoices()[seat]?.value);
  const missing = offered.filter(({ refusal, rules }) => refusal && !rules).map(({ refusal }) => refusal);
  fill(byId("about-opponent"), entry && [el("b", `${entry.name}: `), entry.about, ...missing.map((reason) => ` ${reason}`)]);
  const today = new Date().toISOString().slice(0, 10);
  const same = (save) => save.turn && (save.date ?? today) === today && JSON.stringify(requestFor(save)) === JSON.stringify(request());
  byId("replaces").hidden = !saves.some(same);
}

function drawSaves() {
  const begun = saves.filter(({ turn, obstacle }) => turn || obstacle);
  byId("saves").hidden = !begun.length;
  fill(byId("save-list"), begun.map(saveLine));
}

function saveLine({ id, title, rules, date, names, turn, standing, obstacle }) {
  const stage = rules.game === "classic" ? `after battle ${turn}` : `round ${turn + 1} of ${rules.cards}`;
  const against = date ?? (rules.game === "classic" ? null : `against ${names.slice(1).join(", ")}`);
  const detail = [against, stage, `${standing[0]} to ${Math.max(...standing.slice(1))}`].filter(Boolean).join(" · ");
  const discard = el("button.quiet", { "aria-label": `Discard ${title}, ${detail}` }, "Discard");
  discard.addEventListener("click", async ({ detail: clicks }) => {
    if (discard.textContent === "Discard" || clicks > 1) {
      discard.setAttribute("aria-label", "Really discard it?");
      return fill(discard, "Really?");
    }
    await api.discard(id).then(() => host.forget(id), complain);
    byId("deal").focus();
    refresh({ withSaves: true });
  });
  return el(
    "li",
    el("div", el("b", title), el("span", detail), obstacle && el("span.bad", obstacle)),
    discard,
    el("button", { disabled: Boolean(obstacle), "aria-label": `Continue ${title}, ${detail}`, onclick: () => host.resume(id) }, "Continue"),
  );
}

/** `actions` deals, resumes and forgets games: see main.js. */
export function setUpMenu(actions) {
  host = actions;
  fill(byId("seats"), range(2, 8).map((count) => el("label", el("input", { type: "radio", name: "players", value: count, checked: count === 2 }), count)));
  fill(byId("cards"), range(2, 13).map((count) => el("option", { selected: count === 10 }, count)));
  form.addEventListener("change", ({ target }) => {
    if (!target.dataset.seat) return refresh({ usualCards: target.name === "game" });
    picked[target.dataset.seat] = target.value;
    const entry = offered.find(({ id }) => id === target.value);
    if (!entry.refusal) return describe(target.dataset.seat);
    picked = [entry.id];
    setRules(entry.rules);
    refresh();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await refreshing;
    host.deal(request());
  });
}
