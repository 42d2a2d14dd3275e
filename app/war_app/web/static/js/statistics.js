// Stats: the results by table, what opponents remember, and the past games.

import { api } from "./api.js";
import { confirm, showDialog } from "./dialogs.js";
import { byId, dataTable, el, fill, percent } from "./dom.js";
import { button } from "./input.js";
import { complain } from "./notices.js";
import { aboutGame, dateOf, scoreLine, seatLine } from "./wording.js";

const OUTCOMES = { win: "Won", draw: "Drew", lose: "Lost" };

const ASK_TO_FORGET = {
  title: "Make them forget?",
  text: "Your opponents will start afresh at every table.",
  no: "Keep their memory",
  yes: "Forget",
};
const ASK_TO_RESET = {
  title: "Reset your statistics?",
  text: "This erases every result, every past game and your Daily streak.",
  no: "Keep them",
  yes: "Reset",
};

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
  const reset = async () => {
    await api.resetStatistics();
    host.forgetFinished();
  };

  const parts = [];
  if (records.length > 0) parts.push(results(records));
  else if (past.games.length > 0) parts.push(el("p.hint", "No results yet. Watched games and replays don’t count."));
  else parts.push(el("p.hint", "No finished games yet. Games here and in “war play” both count."));
  if (records.length > 0 || past.games.length > 0) {
    parts.push(el("div", button("Reset statistics", erase(ASK_TO_RESET, reset))));
  }
  if (memories.length > 0) {
    const forget = button("Make them forget", erase(ASK_TO_FORGET, api.forget));
    parts.push(section("What opponents remember", el("ul.saves", memories.map(memoryLine)), forget));
  }
  if (past.games.length > 0) {
    parts.push(section("Past games", el("ul.saves", { id: "past-games" }, pastLines(past, host))));
  }
  fill(byId("statistics-body"), parts);
}

function results(records) {
  const total = (part) => records.reduce((sum, record) => sum + record[part], 0);
  const figure = (label, value) => el("div", el("dt", label), el("dd", value));
  const won = percent(total("wins") / total("games"));
  const guesses = total("guesses") ? percent(total("right_guesses") / total("guesses")) : "–";
  const figures = el(
    "dl.figures",
    figure("Games", total("games")),
    figure("Won", won),
    figure("Right guesses", guesses),
  );

  const table = dataTable("Your results", ["Table", "Won", "Drawn", "Lost"], records.map(row));
  table.classList.add("results");
  return [figures, table];
}

function tableName({ game, mode, opponents, right_guesses: right, guesses }) {
  if (game === "classic") {
    const detail = guesses > 0 ? `${right} of ${guesses} guesses right` : "";
    return [el("b", `${capitalised(mode)} War`), el("span.hint", detail)];
  }
  return [el("b", `${capitalised(game)} War`), ` · ${mode}`, el("span.hint", `against ${opponents.join(", ")}`)];
}

function row(record) {
  const name = el("th", { scope: "row" }, tableName(record));
  return el("tr", name, el("td", record.wins), el("td", record.draws), el("td", record.losses));
}

function memoryLine({ title, variant, story, names }) {
  return el("li", el("div", el("b", story), el("span", `${title} · ${variant} · ${seatLine(names)}`)));
}

function pastLines({ games, next }, host) {
  const lines = games.map((game) => {
    const heading = `${game.watch ? "Watched" : OUTCOMES[game.outcome]} ${game.title}, ${scoreLine(game)}`;
    const detail = [...aboutGame(game), !game.date && dateOf(game.played_at)].filter(Boolean).join(" · ");
    const open = button("Open", () => host.open(game, 0), "", { "aria-label": `Open: ${heading}, ${detail}` });
    return el("li", el("div", el("b", heading), el("span", detail)), open);
  });
  const showMore = async () => {
    const earlier = await api.pastGames(next).catch(complain);
    if (!earlier || !more.isConnected) return;
    const earlierLines = pastLines(earlier, host);
    const firstNew = earlierLines[0] ?? more.previousElementSibling;
    more.replaceWith(...earlierLines);
    firstNew?.querySelector("button").focus();
  };
  const more = el("li", button("Earlier games", showMore));
  return next == null ? lines : [...lines, more];
}
