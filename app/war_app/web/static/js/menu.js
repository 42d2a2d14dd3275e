// The menu: choosing a game, its rules and its opponents.
//
// `shown` is the last table that the server has agreed to. The form always goes back to it, and Deal deals it.

import { api } from "./api.js";
import { showDialog } from "./dialogs.js";
import { byId, el, fill, prose, upTo } from "./dom.js";
import { onPress } from "./input.js";
import { complain, withdraw } from "./notices.js";
import { keep, recall } from "./preferences.js";
import { drawUnfinished } from "./unfinished.js";
import { houseRules, USUAL_CARDS } from "./wording.js";

const LATER_RULES = { prize_order: "shuffled", hidden_bids: false }; // The server leaves these out at their defaults.
const MOST_SEATS = 8;
const FIELDS = ["game", "mode", "players", "cards", "ties", "prize_order", "hidden_bids", "watch"];

const form = byId("new-game");
const seatChoices = () => [...byId("opponents").querySelectorAll("select")];

let host;
let suggested; // the server's first rules and its given agents, as text
let shown = { game: "tactic", mode: "classic", players: 2, cards: 10, ties: "carry", ...LATER_RULES, watch: false, picked: [] };
let offer = null; // the server's answer for `shown`
let changes = Promise.resolve("");
let unanswered = 0;

/** What the server needs to deal a game with these rules and opponents. */
export function requestFor({ rules: { game, mode, cards, ties, prize_order, hidden_bids }, opponents, watch }) {
  return game === "classic" ? { game, mode } : { game, cards, ties, prize_order, hidden_bids, opponents, watch };
}

/** Takes up the choices of the last visit, unless the server has since been given other agents. Returns those. */
export function startFrom({ rules, given }) {
  if (suggested === JSON.stringify([rules, given])) return [];
  suggested = JSON.stringify([rules, given]);
  const kept = recall("menu");
  const isKnown = kept?.suggested === suggested;
  shown = { ...shown, ...(isKnown ? kept.shown : { ...LATER_RULES, ...rules, watch: false, picked: [] }) };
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

/** Changes run one after another. Resolves to what the player must know of this one; to null if it failed. */
function change(wanted, seat = 0) {
  unanswered++;
  return (changes = changes.then(async () => {
    const told = await apply(wanted).catch(complain);
    if (--unanswered === 0) drawForm(seat);
    fill(byId("changed"), told && prose(told));
    return told ?? null;
  }));
}

async function apply(wanted) {
  const { because = "", ...changed } = await wanted();
  const next = { ...shown, ...changed };
  let swaps = [];
  if (next.game !== "classic") {
    const { game, players, cards, ties, prize_order, hidden_bids, watch, picked } = next;
    const answer = await api.opponents({ game, players, ...(cards && { cards }), ties, prize_order, hidden_bids, watch, seated: picked.join() });
    const name = (id) => answer.opponents.find((entry) => entry.id === id);
    swaps = answer.seated.flatMap((id, seat) => {
      const refusal = name(offer?.seated[seat] ?? picked[seat])?.refusal;
      return refusal ? [[refusal, name(id).name]] : [];
    });
    Object.assign(next, answer.rules); // A pick that can't sit down here is kept, and comes back where it can.
    offer = answer;
  }
  shown = next;
  keep("menu", { suggested, shown });
  const newcomers = [...new Set(swaps.map(([, name]) => name))].join(", ");
  return [because, ...new Set(swaps.map(([refusal]) => refusal)), newcomers && `Seated instead: ${newcomers}.`].filter(Boolean).join(" ");
}

/** An agent that brings its own rules stays on offer, and picking it sets them. */
function pick(seat, id) {
  const { name, refusal, rules } = offer.opponents.find((entry) => entry.id === id);
  const picked = upTo(MOST_SEATS).map((_, place) => (place === seat ? id : (shown.picked[place] ?? "")));
  if (!refusal) return { picked };
  if (seat >= rules.players - !shown.watch) picked[0] = id;
  return { ...LATER_RULES, ...rules, picked, because: `${refusal} The table now has ${name}’s rules.` };
}

function drawForm(seat = 0) {
  for (const name of FIELDS) form.elements[name].value = shown[name];
  const isClassic = shown.game === "classic";
  byId("bidding-options").hidden = isClassic;
  byId("classic-options").hidden = !isClassic;
  fill(byId("deal"), shown.watch && !isClassic ? "Watch" : "Deal");
  fill(byId("house-summary"), houseRules(shown).join(", ") || "the usual ones");
  if (!offer) return;
  const focused = seatChoices().indexOf(document.activeElement);
  fill(byId("opponents"), offer.seated.map(seatChoice));
  if (focused >= 0) (seatChoices()[focused] ?? seatChoices()[0]).focus();
  const { name, about } = offer.opponents.find(({ id }) => id === (offer.seated[seat] ?? offer.seated[0]));
  const missing = offer.opponents.filter(({ refusal, rules }) => refusal && !rules);
  fill(byId("about-opponent"), el("b", `${name}: `), about, offer.caution && el("span.bad", ` ${offer.caution}`));
  byId("missing").hidden = !missing.length;
  fill(byId("missing"), el("summary", `Why not ${missing.map((entry) => entry.name).join(", ")}?`), missing.map(({ refusal }) => el("p.hint", prose(refusal))));
}

function seatChoice(chosen, seat) {
  const option = ({ id, name, refusal, rules }) => el("option", { value: id, selected: id === chosen, disabled: Boolean(refusal) && !rules }, name);
  const groups = [...new Set(offer.opponents.map(({ group }) => group))].map((label) =>
    el("optgroup", { label }, offer.opponents.filter(({ group }) => group === label).map(option)),
  );
  return el("label", `Seat ${seat + (shown.watch ? 1 : 2)}`, el("select", { "data-seat": seat }, groups));
}

function fieldChanged({ target: { name, value, dataset } }) {
  if (dataset.seat) return change(() => pick(Number(dataset.seat), value), Number(dataset.seat));
  const read = /^(\d+|true|false)$/.test(value) ? JSON.parse(value) : value;
  // A game that is new to the table has its usual cards, unless the player has chosen a number.
  const usualCards = () => name === "game" && read !== "classic" && !shown.choseCards && { cards: null };
  return change(() => ({ [name]: read, ...usualCards(), ...(name === "cards" && { choseCards: read !== USUAL_CARDS[shown.game] }) }));
}

async function deal() {
  // A change that was still under way may have swapped an opponent, or failed. The player sees that first.
  const wasOpen = unanswered > 0;
  if (!offer && shown.game !== "classic" && !wasOpen) return change(() => ({}));
  if ((await changes) !== "" && wasOpen) return;
  host.deal(requestFor({ rules: shown, opponents: offer?.seated, watch: shown.watch }));
}

/** `actions` deals, resumes and forgets games: see main.js. */
export function setUpMenu(actions) {
  host = actions;
  fill(byId("seats"), upTo(MOST_SEATS).slice(1).map((count) => el("label", el("input", { type: "radio", name: "players", value: count }), count)));
  fill(byId("cards"), upTo(13).slice(1).map((count) => el("option", count)));
  form.addEventListener("change", fieldChanged);
  form.addEventListener("submit", (event) => event.preventDefault());
  onPress(byId("deal"), deal);
  onPress(byId("to-saves"), () => byId("save-list").querySelector("button").focus());
}
