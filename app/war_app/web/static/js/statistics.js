// Stats: the results by table, what opponents remember, and the past games.

import { api } from "./api.js";
import { confirm, showDialog } from "./dialogs.js";
import { byId, dataTable, el, fill, percent } from "./dom.js";
import { button } from "./input.js";
import { complain } from "./notices.js";
import { aboutGame, dateOf, scoreLine, seatLine } from "./wording.js";

const OUTCOMES = { win: "Won", draw: "Drew", lose: "Lost" };

const capitalised = (word) => word[0].toUpperCase() + word.slice(1);
const section = (title, ...body) => el("section", el("h3", title), body);

/** `host` opens past games, and keeps the table true: see main.js. */
export function openStatistics(host) {
  fill(byId("statistics-body"));
  showDialog("statistics");
  draw(host);
}

async function draw(host) {
  const answers = await Promise.all([api.statistics(), api.memories(), api.pastGames(0)]).catch(complain);
  if (!answers) return;
  const [{ records }, { memories }, past] = answers;
  const erase = (question, request) => async () => {
    if (!(await confirm(question))) return;
    await request().catch(complain);
    byId("statistics").querySelector("header .close").focus();
    draw(host);
    host.refresh();
  };
  const forget = { title: "Make them forget?", text: "Your opponents will start afresh at every table.", no: "Keep their memory", yes: "Forget" };
  const reset = { title: "Reset your statistics?", text: "This erases every result, every past game and your Daily streak.", no: "Keep them", yes: "Reset" };
  fill(
    byId("statistics-body"),
    records.length ? results(records) : el("p.hint", "No finished games yet. Games here and in “war play” both count."),
    memories.length > 0 && section("What opponents remember", el("ul.saves", memories.map(memoryLine)), button("Make them forget", erase(forget, api.forget))),
    past.games.length > 0 && section("Past games", el("ul.saves", { id: "past-games" }, pastLines(past, host))),
    records.length + past.games.length > 0 && el("div.buttons", button("Reset statistics", erase(reset, api.resetStatistics), ".quiet")),
  );
}

function results(records) {
  const total = (part) => records.reduce((sum, record) => sum + record[part], 0);
  const figure = (label, value) => el("div", el("dt", label), el("dd", value));
  const guesses = total("guesses") ? percent(total("right_guesses") / total("guesses")) : "–";
  const table = dataTable("Your results", ["Table", "Won", "Drawn", "Lost"], records.map(row));
  table.classList.add("results");
  return [el("dl.figures", figure("Games", total("games")), figure("Won", percent(total("wins") / total("games"))), figure("Right guesses", guesses)), table];
}

function row({ game, mode, opponents, wins, draws, losses, right_guesses: right, guesses }) {
  const detail = game === "classic" ? guesses > 0 && `${right} of ${guesses} guesses right` : `against ${opponents.join(", ")}`;
  const name = el("th", { scope: "row" }, el("b", `${capitalised(game === "classic" ? mode : game)} War`), game !== "classic" && ` · ${mode}`, el("span.hint", detail));
  return el("tr", name, el("td", wins), el("td", draws), el("td", losses));
}

function memoryLine({ title, variant, story, names }) {
  return el("li", el("div", el("b", story), el("span", `${title} · ${variant} · ${seatLine(names)}`)));
}

function pastLines({ games, next }, host) {
  const lines = games.map((game) => {
    const heading = `${OUTCOMES[game.outcome]} ${game.title}, ${scoreLine(game)}`;
    const detail = [...aboutGame(game), !game.date && dateOf(game.played_at)].filter(Boolean).join(" · ");
    const open = button("Open", () => host.open(game, 0), "", { "aria-label": `Open: ${heading}, ${detail}` });
    return el("li", el("div", el("b", heading), el("span", detail)), open);
  });
  const showMore = async () => {
    const earlier = await api.pastGames(next).catch(complain);
    if (earlier && more.isConnected) more.replaceWith(...pastLines(earlier, host));
  };
  const more = el("li", button("Earlier games", showMore));
  return next == null ? lines : [...lines, more];
}
