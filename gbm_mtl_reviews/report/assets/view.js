// What the reader has chosen. It lives in the address, so that a view can be linked to and Back works.
//   q: words   topic, polarity   by.COLUMN: a group   from, to: periods   bar.N: a bar of section N   review: open

let report; // What page_data.py wrote.
const view = () => new URLSearchParams(location.hash.slice(1));
const shownMore = new Map(); // How often "Show more" was pressed, by the button's key.

/** Sets keys of the view, or with null removes them. */
function go(changes, { replace = false } = {}) {
  const next = view();
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
  draw();
}

const toggle = (key, value) => go({ [key]: view().get(key) === value ? null : value });

/** The first of `items`, and a button for twice as many. */
function paged(key, items, size, text = "Show more") {
  const length = size * 2 ** (shownMore.get(key) ?? 0);
  const more = () => draw(shownMore.set(key, (shownMore.get(key) ?? 0) + 1));
  return [items.slice(0, length), items.length > length && action(key, text, more)];
}

const periodNames = () => report.figures.date?.periods.map((period) => period.name) ?? [];
const groupNames = (by) => by.groups.map((group) => group.name);

/** The view as indices, with -1 for a filter that is not set. */
function readFilter() {
  const chosen = view();
  const [from, to] = ["from", "to"].map((key) => periodNames().indexOf(chosen.get(key)));
  const range = [Math.max(from, 0), to < 0 ? periodNames().length - 1 : to].sort((a, b) => a - b);
  const filter = {
    query: (chosen.get("q") ?? "").trim(),
    groups: report.figures.by.map((by) => groupNames(by).indexOf(chosen.get(`by.${by.column}`))),
    periods: from < 0 && to < 0 ? null : range,
    polarity: report.topics?.labels.indexOf(chosen.get("polarity")) ?? -1,
    bars: report.sections.map((section) => section.bars.indexOf(chosen.get(section.key))),
  };
  filter.narrows = Boolean(filter.query || filter.periods || filter.groups.some((group) => group >= 0));
  return filter;
}

function buildFilters(form) {
  const select = (key, label, all, names) =>
    element(
      "label",
      {},
      span("named", label),
      element(
        "select",
        { name: key, onchange: ({ target }) => go({ [key]: target.value }) },
        element("option", { value: "" }, all),
        names.map((name) => element("option", { value: name }, name)),
      ),
    );
  // Typing on adds no step to the history.
  const oninput = ({ target }) => go({ q: target.value }, { replace: view().has("q") && target.value !== "" });
  const { topics, figures } = report;
  const fields = [
    element("label", { class: "words" }, span("", "Words"), element("input", { type: "search", name: "q", oninput })),
    topics && select("polarity", "Polarity", "All", topics.labels),
    topics &&
      select(
        "topic",
        "Topic",
        "All",
        topics.order.map((bar) => topics.bars[bar]),
      ),
    figures.by.map((by) => select(`by.${by.column}`, by.column.replaceAll("_", " "), "All", groupNames(by))),
    figures.date && [select("from", "From", "The start", periodNames()), select("to", "To", "The end", periodNames())],
  ];
  const clear = () => go(Object.fromEntries([...view().keys()].map((key) => [key, null])));
  const actions = block(
    "actions",
    action("clear", "Clear", clear),
    action("print", "Print", () => print()),
  );
  form.append(...fields.flat().filter(Boolean), actions);
  form.addEventListener("submit", (event) => event.preventDefault());
}

function showFilters(form) {
  for (const field of form.querySelectorAll("[name]")) {
    const value = view().get(field.name) ?? "";
    if (field.value !== value) field.value = value;
    if (field.selectedIndex < 0) field.value = "";
    field.classList.toggle("set", field.value !== "");
  }
}
