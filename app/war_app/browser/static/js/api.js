// Calls to the server, which holds every game and knows every rule.

/** How often to ask how far a solve has come. */
export const POLL_MILLISECONDS = 600;

class Refusal extends Error {
  /** `status` is 0 if the server can't be reached. `game` comes with a move that was out of turn. */
  constructor(message, status, game) {
    super(message);
    Object.assign(this, { status, game });
  }
}

async function call(method, path, body) {
  const sent = body && { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response;
  try {
    response = await fetch(`/api/${path}`, { method, ...sent });
  } catch {
    throw new Refusal("The server isn’t answering. Your game is saved: start “war serve” again, and play on.", 0);
  }
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Refusal(answer?.error ?? "The server failed. Its terminal says why.", response.status, answer?.game);
}

const game = (id) => `games/${encodeURIComponent(id)}`;

export const api = {
  menu: () => call("GET", "menu"),
  opponents: (rules) => call("GET", `opponents?${new URLSearchParams(rules)}`),
  deal: (request) => call("POST", "games", request),
  game: (id) => call("GET", game(id)),
  discard: (id) => call("DELETE", game(id)),
  move: ({ id, turn }, choice) => call("POST", `${game(id)}/moves`, { turn, ...choice }),
  advice: (id) => call("GET", `${game(id)}/advice`),
  review: (id) => call("GET", `${game(id)}/review`),
  statistics: () => call("GET", "statistics"),
  resetStatistics: () => call("DELETE", "statistics"),
};
