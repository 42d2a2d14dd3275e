// The page's address names what is on the table: `#ID` is a game, and `#ID/5` its fifth round when stepping through it.

/** The `id` in the address, and the `turn` if it has a round. */
export function place() {
  const [, id, round] = location.hash.match(/^#(\w+)(?:\/([1-9]\d*))?$/) ?? [];
  return { id, turn: round ? Number(round) - 1 : undefined };
}

/** Another game or view is a step that Back undoes. Another round is not, nor is a correction of the address. */
export function setPlace({ id, turn }, { isCorrection = false } = {}) {
  const here = place();
  const isSameView = here.id === id && (here.turn == null) === (turn == null);

  let address = location.pathname + location.search;
  if (id) address += turn == null ? `#${id}` : `#${id}/${turn + 1}`;
  if (isCorrection || isSameView) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
}
