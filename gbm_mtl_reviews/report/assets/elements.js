// Small parts of the page. Users' strings only ever become text nodes and attribute values.

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style")
      Object.assign(node.style, value); // The page's policy refuses style attributes.
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const tagged =
  (tag) =>
  (name, ...children) =>
    element(tag, { class: name || null }, children);
const [span, block, paragraph, item, cell] = ["span", "div", "p", "li", "td"].map(tagged);
const note = (...children) => paragraph("note", children);
const notice = (...children) => paragraph("notice", children);
const isolated = (text) => element("bdi", {}, text);
const section = (id, title, ...children) =>
  element("section", { id, "aria-label": title }, element("h2", {}, title), children);

// `key` finds a control again after a redraw, so that it keeps the keyboard's focus.
const button = (key, text, onclick, attributes = {}) =>
  element("button", { type: "button", "data-key": key, onclick, ...attributes }, text);

const filled = (name, part, full) =>
  element("span", { class: `fill ${name}`, style: { width: `${full ? (100 * part) / full : 0}%` } });

/** A heading is aligned as its cells are. Each cell learns its heading, which a phone shows above it. */
function table(headings, key, items, size, cellsOf) {
  const shown = headings.filter(Boolean);
  const row = (each, place) => {
    const [name, ...cells] = cellsOf(each, place).filter(Boolean);
    cells.forEach((one, column) => (one.dataset.heading = shown[column + 1]));
    return element("tr", {}, element("th", { scope: "row" }, name), cells);
  };
  const [body, more] = paged(element("tbody", {}), key, items, size, row);
  const aligned = (column) => body.firstChild?.children[column]?.className;
  const head = element(
    "tr",
    {},
    ...shown.map((name, column) => element("th", { scope: "col", class: aligned(column) }, name)),
  );
  return [element("table", {}, element("thead", {}, head), body), more];
}

const remembered = new Map(); // How far each list was opened, and which folds are open, by key.

/** Fills `list` with the first items. Its button adds more in place, and takes the keyboard to the first of them. */
function paged(list, key, items, size, draw) {
  let shown = 0;
  const show = (length) => {
    for (; shown < Math.min(length, items.length); shown++) list.append(draw(items[shown], shown));
    more.firstChild.textContent = `Show more (${whole(items.length - shown)} left)`;
    more.lastChild.textContent = `And ${whole(items.length - shown)} more.`;
    more.hidden = shown === items.length;
  };
  const onclick = () => {
    const first = shown;
    show(shown + Math.min(Math.max(shown, 10), 500));
    remembered.set(key, shown);
    list.children[first].tabIndex = -1;
    list.children[first].focus({ preventScroll: true });
  };
  const more = paragraph("more", button(`more ${key}`, "", onclick), span("in-print"));
  show(remembered.get(key) ?? (items.length <= size + 1 ? items.length : size));
  return [list, more];
}

/** A part that opens on demand, and is drawn only then. */
function fold(key, title, draw) {
  const node = element("details", {}, element("summary", { "data-key": `fold ${key}` }, title));
  const fill = () => node.children.length === 1 && node.append(block("", draw()));
  node.addEventListener("toggle", () => remembered.set(key, node.open) && node.open && fill());
  if ((node.open = Boolean(remembered.get(key)))) fill();
  return node;
}

const indices = (length) => [...Array(length).keys()];
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);
const whole = new Intl.NumberFormat("en").format;
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const capital = (text) => text.replace(/^\p{Ll}(?!\p{Lu})/u, (letter) => letter.toUpperCase());
const fixed = (number, digits) => (Number(number.toFixed(digits)) || 0).toFixed(digits).replace("-", "−");
const signed = (number, digits) => (Number(number.toFixed(digits)) > 0 ? "+" : "") + fixed(number, digits);
const dayFormat = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  year: "numeric",
  timeZone: "UTC",
});
const dayName = (day) => dayFormat.format(new Date(day));

function percent(part, total = 1) {
  const share = total ? (100 * part) / total : 0;
  if (share > 0 && share < 0.05) return "<0.1%";
  return share > 99.5 && share < 100 ? ">99%" : `${share.toFixed(share > 0 && share < 9.5 ? 1 : 0)}%`;
}

/** Cut between words, or in a script without spaces, between characters. */
function shortened(text, most) {
  if (text.length <= most) return text;
  const space = text.lastIndexOf(" ", most);
  return `${space > most / 2 ? text.slice(0, space) : [...text.slice(0, most)].slice(0, -1).join("")}\u00a0…`;
}
