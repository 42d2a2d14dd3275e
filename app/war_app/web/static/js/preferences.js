// What the browser keeps from one visit to the next. Where it may keep nothing, every visit starts afresh.

export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(`war.${name}`));
  } catch {
    return null;
  }
}

export function keep(name, value) {
  try {
    localStorage.setItem(`war.${name}`, JSON.stringify(value));
  } catch {
    // The choice still holds for this visit.
  }
}
