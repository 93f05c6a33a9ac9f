"use strict";
// Small parts of the page. Users' strings only ever become text nodes and attribute values.

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style")
      Object.assign(node.style, value); // The page's policy refuses style attributes.
    else if (name === "onclick") node.addEventListener("click", value);
    else if (value !== null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const span = (name, ...children) => element("span", { class: name }, children);
const block = (name, ...children) => element("div", { class: name }, children);
const note = (text) => text && element("p", { class: "note" }, text);
const heading = (...children) => element("h3", {}, children);

// `key` finds the button again after a redraw, so that it keeps the keyboard's focus.
const action = (key, text, onclick) => element("button", { class: "action", "data-key": key, onclick }, text);

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const whole = (number) => number.toLocaleString("en");
const decimal = (number) => number.toLocaleString("en", { maximumSignificantDigits: Math.abs(number) < 1000 ? 3 : 6 });
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

function percent(part, total) {
  const share = total ? (100 * part) / total : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(share ? 1 : 0)}%`;
}

/** Parts are {amount, colour, title}; an amount of `full` fills the width. */
function bar(parts, full) {
  const drawn = parts.filter((part) => part.amount > 0);
  return drawn.map(({ amount, colour, title = null }) =>
    element("span", { class: "part", title, style: { width: `${(100 * amount) / full}%`, background: colour } }),
  );
}
