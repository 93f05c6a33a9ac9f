"use strict";
// Small parts of the page. Users' strings only ever become text nodes and attribute values.

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style")
      Object.assign(node.style, value); // The page's policy refuses style attributes.
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const span = (name, ...children) => element("span", { class: name }, children);
const block = (name, ...children) => element("div", { class: name }, children);
const note = (text) => text && element("p", { class: "note" }, text);
const notice = (text) => element("p", { class: "notice" }, text);
const heading = (...children) => element("h3", {}, children);

// `key` finds the button again after a redraw, so that it keeps the keyboard's focus.
const button = (name, key, onclick, attributes, ...children) =>
  element("button", { type: "button", class: name, "data-key": key, onclick, ...attributes }, children);
const action = (key, text, onclick) => button("action", key, onclick, {}, text);

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);
const indices = (length) => [...Array(length).keys()];
const whole = new Intl.NumberFormat("en").format;
const decimal = (number) => number.toLocaleString("en", { maximumSignificantDigits: Math.abs(number) < 1000 ? 3 : 6 });
const points = (number) =>
  number
    .toFixed(2)
    .replace(/^-(0\.00)$/, "$1")
    .replace("-", "−");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const width = (part, full) => `${full ? (100 * part) / full : 0}%`;

function percent(part, total) {
  const share = total ? (100 * part) / total : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(share > 0 && share < 9.5 ? 1 : 0)}%`;
}

/** Parts are {amount, colour, title}; an amount of `full` fills the width. */
function bar(parts, full) {
  const drawn = parts.filter((part) => part.amount > 0);
  return drawn.map(({ amount, colour, title = null }) =>
    element("span", { class: "part", title, style: { width: width(amount, full), background: colour } }),
  );
}

// Blue against orange, and colours after Okabe and Ito: both hold for colour-blind readers.
const PLAIN = "#66729b";
const TONE_COLOURS = ["#9a3f00", "#d9661f", "#a9b2bd", "#2b7bba", "#124873"];
const OTHER_COLOURS = ["#009e73", "#cc79a7", "#e6b800", "#6a51a3", "#56b4e9", "#8c6d31", "#3b3b58"];
const givenColours = new Map();

/** A label has one colour throughout the page. */
function colourOf(label, tone) {
  if (tone || /^neu(tral)?$/i.test(label)) return TONE_COLOURS[tone + 2];
  const [key, taken] = [label.toLowerCase(), givenColours.size];
  if (!givenColours.has(key))
    givenColours.set(key, OTHER_COLOURS[taken] ?? `hsl(${(taken * 137.5) % 360} 45% ${35 + (taken % 3) * 14}%)`);
  return givenColours.get(key);
}

const tint = (colour, share) => `color-mix(in srgb, ${colour} ${Math.round(100 * share)}%, white)`;
const swatch = (colour, text) => span("", element("i", { style: { background: colour } }), text);
