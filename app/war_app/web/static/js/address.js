// The page's address names what is on the table: `#ID` is a game, and `#ID/5` its fifth round when stepping through it.

/** The `id` in the address, and the `turn` if it has a round. */
export function place() {
  const [, id, round] = location.hash.match(/^#(\w+)(?:\/([1-9]\d*))?$/) ?? [];
  return { id, turn: round && round - 1 };
}

/** Another game or view is a step that Back undoes. Another round is not, nor is a correction of the address. */
export function setPlace({ id, turn }, { isCorrection = false } = {}) {
  const here = place();
  const isSameView = here.id === id && (here.turn == null) === (turn == null);
  const hash = id ? `#${id}${turn == null ? "" : `/${turn + 1}`}` : "";
  history[isCorrection || isSameView ? "replaceState" : "pushState"](null, "", location.pathname + location.search + hash);
}
