// The app's small parts. As on the report's page, users' strings only ever become text nodes and attribute values.

const {
  element,
  span,
  block,
  paragraph,
  item,
  note,
  notice,
  isolated,
  button,
  paged,
  refill,
  whole,
  counted,
  capital,
} = reportPage;

const NONE = -1;
const KINDS = { complaint: "problem", praise: "strength", request: "request" };
const LABELS = { complaint: "Complaint", praise: "Praise", request: "Request" };
const kindOf = (label) => KINDS[label] ?? "topic";

const act = (text, onclick, name = null, attributes = {}) =>
  button(null, text, attempt(onclick), { class: name, ...attributes });
const key = (name) => element("kbd", {}, name);
const field = (title, control, hint) =>
  element("label", { class: "entry" }, span("", title), control, hint && element("small", {}, hint));
const card = (title, ...children) => element("section", { "aria-label": title }, element("h2", {}, title), children);
const isNamed = (name, typed) => name.toLowerCase().includes(typed.trim().toLowerCase());
const isTyping = ({ target }) => target.matches("textarea, select, input:not([type=checkbox])");

function choice(options, value, onchange) {
  const node = element(
    "select",
    { onchange: () => onchange?.(node.value) },
    options.map(([own, text]) => element("option", { value: own }, text)),
  );
  return Object.assign(node, { value: value ?? "" });
}

function tick(isTicked, onchange, ...words) {
  const box = element("input", { type: "checkbox", onchange: () => onchange(box.checked) });
  box.checked = isTicked;
  return element("label", { class: "tick" }, box, span("", words));
}

/** A handler whose failure is told: in the dialog that is open, or else at the foot of the window. */
function attempt(work) {
  return async (...given) => {
    try {
      await work(...given);
    } catch (error) {
      const fault = [...document.querySelectorAll("dialog[open] .fault")].at(-1);
      if (fault) fault.textContent = error.message;
      else tell(error.message, [], true);
    }
  };
}

/** A handler that ignores a second call, such as a double click's, while the first is under way. */
function singly(work) {
  let isBusy = false;
  return async (...given) => {
    if (isBusy) return;
    isBusy = true;
    try {
      await work(...given);
    } finally {
      isBusy = false;
    }
  };
}

const toast = element("div", { class: "toast", role: "status" });

function tell(text, controls = [], isError = false) {
  toast.classList.toggle("failed", isError);
  refill(toast, text && [span("", text), controls, act("×", () => tell(), "plain", { "aria-label": "Dismiss" })]);
}

/** It closes once `submit` has succeeded, unless that returns false. */
function dialog(title, content, { action, submit, name, cancel = "Cancel" } = {}) {
  const send = singly(async () => submit && (await submit()) !== false && node.close());
  const onsubmit = attempt((event) => (event.preventDefault(), send()));
  const foot = element(
    "footer",
    {},
    act(cancel, () => node.close()),
    action && element("button", { class: "primary" }, action),
  );
  const form = element(
    "form",
    { onsubmit },
    element("h2", { dir: "auto" }, title),
    block("inside", content),
    element("p", { class: "fault", role: "alert" }),
    foot,
  );
  const node = element("dialog", { class: name, "aria-label": title, onclose: () => node.remove() }, form);
  tell();
  document.body.append(node);
  node.showModal();
  return node;
}

/** A list to choose from, by typing and with the arrows. `fill` takes [{ key, name, hint }]. */
function chooser(label, choose, optionForTyped) {
  let [options, shown, at] = [[], [], 0];
  const take = singly((option) => (option.choose ? option.choose() : choose(option.key)));
  const list = element("ul", { class: "options", role: "listbox", "aria-label": label });
  const draw = () => {
    const typed = input.value.trim();
    shown = options.filter(({ name }) => isNamed(name, typed));
    const isNew = typed && !shown.some(({ name }) => name.toLowerCase() === typed.toLowerCase());
    shown = [...shown, isNew && optionForTyped?.(typed)].filter(Boolean);
    at = Math.max(0, Math.min(at, shown.length - 1));
    const row = (option, place) =>
      element(
        "li",
        {
          role: "option",
          id: `option-${place}`,
          "aria-selected": `${place === at}`,
          onclick: attempt(() => take(option)),
        },
        isolated(option.name),
        element("small", {}, option.hint),
      );
    refill(list, shown.map(row), !shown.length && item("empty", "Nothing has that name."));
    input.setAttribute("aria-activedescendant", `option-${at}`);
    list.children[at]?.scrollIntoView({ block: "nearest" });
  };
  const onkeydown = attempt((event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined) return null;
    event.preventDefault();
    if (!step) return shown[at] && !event.repeat && take(shown[at]);
    at += step;
    return draw();
  });
  const oninput = () => ((at = 0), draw());
  const input = element("input", {
    role: "combobox",
    "aria-expanded": "true",
    "aria-label": label,
    placeholder: "Type to narrow the list",
    autofocus: "",
    oninput,
    onkeydown,
  });
  /** Her own choice stays chosen when better hints arrive. */
  const fill = (given, chosen = at > 0 ? shown[at].key : null) => {
    options = given;
    draw();
    at = shown.findIndex((each) => each.key === chosen);
    draw();
  };
  return { node: block("chooser", input, list), fill, focus: () => input.focus() };
}

function meter(done, total, label) {
  return element("progress", { "aria-label": label, value: done, max: total });
}
