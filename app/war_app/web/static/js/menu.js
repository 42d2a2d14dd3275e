// The menu: choosing a game, its rules and its opponents.
//
// `shown` is the last table that the server has agreed to. The form always goes back to it, and Deal deals it.

import { api } from "./api.js";
import { showDialog } from "./dialogs.js";
import { byId, decoration, el, fill, prose, upTo } from "./dom.js";
import { onPress } from "./input.js";
import { complain, withdraw } from "./notices.js";
import { nameTag } from "./pieces.js";
import { keep, recall } from "./preferences.js";
import { drawUnfinished } from "./unfinished.js";
import { houseRules, USUAL_CARDS } from "./wording.js";

const LATER_RULES = { prize_order: "shuffled", hidden_bids: false }; // The server leaves these out at their defaults.
const MOST_SEATS = 8;
const MOST_CARDS = 13;
const FIELDS = ["game", "mode", "players", "cards", "ties", "prize_order", "hidden_bids", "watch"];

const form = byId("new-game");
const seatChoices = () => [...byId("opponents").querySelectorAll("select")];

let host;
let suggested; // the server's first rules and its given agents, as text
let shown = {
  game: "tactic",
  mode: "classic",
  players: 2,
  cards: 10,
  ties: "carry",
  ...LATER_RULES,
  watch: false,
  picked: [],
};
let offer = null; // the server's answer for `shown`
let lastChange = Promise.resolve("");
let changesUnderWay = 0;

/** What the server needs to deal a game with these rules and opponents. */
export function requestFor({ rules, opponents, watch }) {
  const { game, mode, cards, ties, prize_order, hidden_bids } = rules;
  if (game === "classic") return { game, mode };
  return { game, cards, ties, prize_order, hidden_bids, opponents, watch };
}

/** Takes up the choices of the last visit, unless the server has since been given other agents. Returns those. */
export function startFrom({ rules, given }) {
  const suggestion = JSON.stringify([rules, given]);
  if (suggestion === suggested) return [];
  suggested = suggestion;

  const kept = recall("menu");
  const isKnown = kept?.suggested === suggested;
  const choices = isKnown ? kept.shown : { ...LATER_RULES, ...rules, watch: false, picked: [] };
  shown = { ...shown, ...choices };
  offer = null;
  return isKnown ? [] : given;
}

export function openMenu() {
  drawForm();
  withdraw("offer");
  showDialog("menu");
  form.querySelector("[name=game]:checked").focus();
  return change(async () => {
    const menu = await api.menu();
    startFrom(menu);
    drawUnfinished(menu, host);
    return {};
  });
}

/**
 * Changes run one after another. `wanted` gives the fields of `shown` to change, and perhaps a reason, `because`.
 * Resolves to what the player must know of this change; to null if it failed.
 */
function change(wanted, seat = 0) {
  changesUnderWay++;
  lastChange = lastChange.then(async () => {
    const message = await apply(wanted).catch(complain);
    changesUnderWay--;
    if (changesUnderWay === 0) drawForm(seat);
    fill(byId("changed"), message && prose(message));
    return message ?? null;
  });
  return lastChange;
}

async function apply(wanted) {
  const { because = "", ...changed } = await wanted();
  const next = { ...shown, ...changed };
  const sentences = [because];
  if (next.game !== "classic") {
    const answer = await api.opponents(queryFor(next));
    sentences.push(...explainSwaps(answer, next.picked));
    Object.assign(next, answer.rules); // A pick that can't sit down here is kept, and comes back where it can.
    offer = answer;
  }
  shown = next;
  keep("menu", { suggested, shown });
  return sentences.filter(Boolean).join(" ");
}

function queryFor({ game, players, cards, ties, prize_order, hidden_bids, watch, picked }) {
  const query = { game, players, ties, prize_order, hidden_bids, watch, seated: picked.join() };
  if (cards) query.cards = cards;
  return query;
}

const opponentIn = (answer, id) => answer.opponents.find((opponent) => opponent.id === id);

/** Why any who were seated can't play at the table of this `answer`, and who takes their seats. */
function explainSwaps(answer, picked) {
  const refusals = new Set();
  const newcomers = new Set();
  answer.seated.forEach((id, seat) => {
    const before = opponentIn(answer, offer?.seated[seat] ?? picked[seat]);
    if (!before?.refusal) return;
    refusals.add(before.refusal);
    newcomers.add(opponentIn(answer, id).name);
  });
  if (newcomers.size === 0) return [];
  return [...refusals, `Seated instead: ${[...newcomers].join(", ")}.`];
}

/** An agent that brings its own rules stays on offer, and picking it sets them. */
function pick(seat, id) {
  const { name, refusal, rules } = opponentIn(offer, id);
  const picked = Array.from({ length: MOST_SEATS }, (_, place) => shown.picked[place] ?? "");
  picked[seat] = id;
  if (!refusal) return { picked };

  const agentSeats = shown.watch ? rules.players : rules.players - 1;
  if (seat >= agentSeats) picked[0] = id;
  return { ...LATER_RULES, ...rules, picked, because: `${refusal} The table now has ${name}’s rules.` };
}

function drawForm(seat = 0) {
  for (const name of FIELDS) form.elements[name].value = shown[name];
  const isClassic = shown.game === "classic";
  byId("bidding-options").hidden = isClassic;
  byId("classic-options").hidden = !isClassic;
  fill(byId("deal"), shown.watch && !isClassic ? "Watch" : "Deal");
  fill(byId("house-summary"), houseRules(shown).join(", ") || "the usual ones");
  if (offer) drawOpponents(seat);
}

/** The choice for each seat, a word on the opponent in `seat`, and why some can't be chosen. */
function drawOpponents(seat) {
  const focused = seatChoices().indexOf(document.activeElement);
  fill(byId("opponents"), offer.seated.map(seatChoice));
  if (focused >= 0) (seatChoices()[focused] ?? seatChoices()[0]).focus();

  const { name, about } = opponentIn(offer, offer.seated[seat] ?? offer.seated[0]);
  fill(byId("about-opponent"), el("b", `${name}: `), about, offer.caution && el("span.bad", ` ${offer.caution}`));

  const missing = offer.opponents.filter(isUnavailable);
  const missingNames = missing.map((opponent) => opponent.name).join(", ");
  const reasons = missing.map(({ refusal }) => el("p.hint", prose(refusal)));
  byId("missing").hidden = missing.length === 0;
  fill(byId("missing"), el("summary", `Why not ${missingNames}?`), reasons);
}

const isUnavailable = ({ refusal, rules }) => Boolean(refusal) && !rules;

function seatChoice(chosen, seat) {
  const option = (opponent) => {
    const attributes = { value: opponent.id, selected: opponent.id === chosen, disabled: isUnavailable(opponent) };
    return el("option", attributes, opponent.name);
  };
  const labels = new Set(offer.opponents.map(({ group }) => group));
  const groups = [...labels].map((label) => {
    const members = offer.opponents.filter(({ group }) => group === label);
    return el("optgroup", { label }, members.map(option));
  });
  const number = shown.watch ? seat + 1 : seat + 2;
  const select = el("select", { "data-seat": seat }, groups);
  // A closed list cuts a long name at its end, which may be all that tells it from another. So a tag covers it.
  const names = offer.opponents.map(({ name }) => name);
  const tag = decoration(nameTag(opponentIn(offer, chosen).name, names));
  return el("label", `Seat ${number}`, select, tag.matches(".long") && tag);
}

function fieldChanged({ target }) {
  const { name, value: text, dataset } = target;
  if (dataset.seat) {
    const seat = Number(dataset.seat);
    return change(() => pick(seat, text), seat);
  }

  const value = /^(\d+|true|false)$/.test(text) ? JSON.parse(text) : text;
  return change(() => {
    const changed = { [name]: value };
    // A game that is new to the table has its usual cards, unless the player has chosen a number.
    if (name === "game" && value !== "classic" && !shown.choseCards) changed.cards = null;
    if (name === "cards") changed.choseCards = value !== USUAL_CARDS[shown.game];
    return changed;
  });
}

async function deal() {
  const wasChanging = changesUnderWay > 0;
  if (!offer && shown.game !== "classic" && !wasChanging) return change(() => ({}));

  // A change that was still under way may have swapped an opponent, or failed. The player sees that first.
  const message = await lastChange;
  if (wasChanging && message !== "") return;
  host.deal(requestFor({ rules: shown, opponents: offer?.seated, watch: shown.watch }));
}

/** `actions` deals, resumes and forgets games: see main.js. */
export function setUpMenu(actions) {
  host = actions;
  const playersChoice = (count) => el("label", el("input", { type: "radio", name: "players", value: count }), count);
  const cardsChoice = (count) => el("option", count);
  fill(byId("seats"), upTo(MOST_SEATS).slice(1).map(playersChoice));
  fill(byId("cards"), upTo(MOST_CARDS).slice(1).map(cardsChoice));

  form.addEventListener("change", fieldChanged);
  form.addEventListener("submit", (event) => event.preventDefault());
  onPress(byId("deal"), deal);
  onPress(byId("to-saves"), () => byId("save-list").querySelector("button").focus());
}
