// What is wrong with the layout, given selectors for the parts that must be in view.
async (wanted) => {
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  const faults = [];
  const frame = (document.querySelector("dialog[open]") ?? document.querySelector("#felt")).getBoundingClientRect();
  const named = (node) => `${node.className || node.tagName} "${node.textContent.slice(0, 20)}"`;
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility());
  const isInside = (box, { left, right, top, bottom }) =>
    box.left >= left - 0.5 && box.right <= right + 0.5 && box.top >= top - 0.5 && box.bottom <= bottom + 0.5;
  const screen = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const page = document.documentElement;
  if (page.scrollWidth > innerWidth || page.scrollHeight > innerHeight) faults.push("the page scrolls");
  const parts = wanted.flatMap((selector) => (shown(selector).length ? shown(selector) : (faults.push(`no ${selector}`), [])));
  for (const node of parts) {
    const box = node.getBoundingClientRect();
    if (!isInside(box, frame) || !isInside(box, screen)) faults.push(`${named(node)} is out of view`);
    for (const other of parts.filter((each) => !each.contains(node) && !node.contains(each))) {
      const { left, right, top, bottom } = other.getBoundingClientRect();
      const overlap = [Math.min(box.right, right) - Math.max(box.left, left), Math.min(box.bottom, bottom) - Math.max(box.top, top)];
      if (Math.min(...overlap) > 3) faults.push(`${named(node)} meets ${named(other)}`);
    }
  }
  const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim());
  for (const node of shown(":is(#felt, #top, dialog[open]) :not(.unseen)").filter(hasText)) {
    if (parseFloat(getComputedStyle(node).fontSize) < 10) faults.push(`${named(node)} is too small to read`);
  }
  for (const node of shown(".pip > b, .to-come > span, .sum, .heading")) {
    if (node.scrollWidth > node.clientWidth + 1) faults.push(`${named(node)} is cut`);
  }
  const controls = document.querySelector("dialog[open]") ? "dialog[open] > :is(header, footer) button" : ":is(#felt, nav) :is(button, input)";
  for (const control of shown(controls)) {
    const box = control.getBoundingClientRect();
    const spots = [0.2, 0.5, 0.8].flatMap((x) => [0.2, 0.5, 0.8].map((y) => [box.left + x * box.width, box.top + y * box.height]));
    if (!spots.every((spot) => control.contains(document.elementFromPoint(...spot)))) faults.push(`${named(control)} is covered`);
    if (control.matches("button:not(.hand-card)") && control.scrollWidth > control.clientWidth + 1) faults.push(`${named(control)} is cut`);
    if (control.matches("button") && Math.min(box.width, box.height) < 38) faults.push(`${named(control)} is too small to tap`);
  }
  for (const plate of shown("#felt .plate")) {
    if (plate.scrollWidth > plate.clientWidth + 1) faults.push(`${named(plate)} is cut`);
  }
  return faults;
}
