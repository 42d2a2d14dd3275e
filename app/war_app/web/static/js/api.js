// Calls to the server, which holds every game and knows every rule.

import { notify, showWaiting, withdraw } from "./notices.js";

/** How often to ask how far a solve has come. */
export const POLL_MILLISECONDS = 600;
const SLOW_MILLISECONDS = 500;

const slowCalls = new Set();

class Refusal extends Error {
  /** `status` is 0 if the server can't be reached. `game` comes with a move out of turn, or a deal over a game. */
  constructor(message, status, game) {
    super(message);
    this.status = status;
    this.game = game;
  }
}

/** The response and its JSON, or null for what didn't come. A slow call shows the sign of waiting. */
async function send(method, path, body) {
  const options = { method };
  if (body) {
    options.headers = { "Content-Type": "application/json" };
    options.body = JSON.stringify(body);
  }

  const timer = setTimeout(() => {
    slowCalls.add(timer);
    showWaiting(true);
  }, SLOW_MILLISECONDS);
  const response = await fetch(`/api/${path}`, options).catch(() => null);
  const answer = await response?.json().catch(() => null);
  clearTimeout(timer);
  slowCalls.delete(timer);
  showWaiting(slowCalls.size > 0);
  return { response, answer };
}

async function call(method, path, body) {
  const { response, answer } = await send(method, path, body);
  if (!response)
    throw new Refusal("The server isn’t answering. Your game is saved: start “war serve” again, and play on.", 0);

  withdraw("offline");
  answer?.notices?.forEach((notice) => notify(notice));
  if (response.headers.has("war-notices") && path !== "menu") await api.menu().catch(() => {});

  if (response.ok && answer) return answer;
  throw new Refusal(answer?.error ?? "The server failed. Its terminal says why.", response.status, answer?.game);
}

const game = (id) => `games/${encodeURIComponent(id)}`;

export const api = {
  menu: () => call("GET", "menu"),
  opponents: (query) => call("GET", `opponents?${new URLSearchParams(query)}`),
  deal: (request) => call("POST", "games", request),
  game: (id) => call("GET", game(id)),
  discard: (id) => call("DELETE", game(id)),
  move: ({ id, turn }, choice) => call("POST", `${game(id)}/moves`, { turn, ...choice }),
  replay: (id, turn) => call("POST", `${game(id)}/replays`, { turn }),
  advice: (id) => call("GET", `${game(id)}/advice`),
  review: (id) => call("GET", `${game(id)}/review`),
  rounds: (id) => call("GET", `${game(id)}/rounds`),
  statistics: () => call("GET", "statistics"),
  resetStatistics: () => call("DELETE", "statistics"),
  pastGames: (offset) => call("GET", `past-games?offset=${offset}`),
  memories: () => call("GET", "memories"),
  forget: () => call("DELETE", "memories"),
};
