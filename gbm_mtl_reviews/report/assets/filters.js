// The bar of search and filters. It is built once, so that typing is never interrupted.

const clearFilters = () => go(Object.fromEntries([...address().keys()].map((key) => [key, null])));

function filterBar() {
  const { by, date, focus } = corpus.figures;
  const select = (name, label, options) =>
    element(
      "label",
      { class: "choice" },
      span("", label),
      element(
        "select",
        { name, onchange: ({ target }) => go({ [name]: target.value }) },
        options.map(([value, text]) => element("option", { value }, shortened(text, 60))),
      ),
    );
  const days = (end) => date.periods.map((period) => [period[end], dayName(period[end])]);
  const choices = [
    focus &&
      select("who", "Reviews of", [
        ["", focus.value],
        ["rest", "The rest"],
        ["all", "All"],
      ]),
    by.map((each) =>
      select(`by.${each.column}`, capital(each.column.replaceAll("_", " ")), [
        ["", each.column === focus?.column ? "Choose one" : "All"],
        ...groupNames(each).map((name) => [name, name]),
      ]),
    ),
    date && [
      select("from", "From", [["", "The start"], ...days("first")]),
      select("to", "To", [["", "The end"], ...days("last")]),
    ],
  ]
    .flat()
    .filter(Boolean);

  let waiting;
  const oninput = ({ target }) => {
    // Typing on adds no step to the history. A large report waits for a pause.
    const search = () => go({ q: target.value }, { replace: address().has("q") && target.value !== "" });
    clearTimeout(waiting);
    if (corpus.size < 5000) search();
    else waiting = setTimeout(search, 300);
  };
  const words = `Search the ${corpus.noun}s`;
  const unfold = ({ target }) => target.setAttribute("aria-expanded", form.classList.toggle("unfolded"));
  const form = element(
    "form",
    { class: "filters", role: "search", onsubmit: (event) => event.preventDefault() },
    element("input", { type: "search", name: "q", placeholder: words, "aria-label": words, maxlength: 200, oninput }),
    choices.length > 0 && button("filters", "Filters", unfold, { class: "on-phone", "aria-expanded": "false" }),
    choices,
  );
  return form;
}

function showFilter(form, filter) {
  const values = new Map(
    Object.entries({ q: address().get("q") ?? "", from: filter.from, to: filter.to, who: filter.who }),
  );
  corpus.figures.by.forEach((by, column) =>
    values.set(`by.${by.column}`, by.groups[filter.groups[column]]?.name ?? ""),
  );
  for (const field of form.querySelectorAll("[name]")) {
    const value = values.get(field.name);
    if (field.options && ![...field.options].some((option) => option.value === value))
      field.append(element("option", { value }, dayName(value)));
    if (field.value !== value) field.value = value;
    field.classList.toggle("set", value !== "");
  }
}

/** Says what is being counted, wherever the reader has scrolled to, and at the head of a printed page. */
const filterLine = (filter, tally) =>
  filter.narrows &&
  block(
    "filtered",
    span(
      "",
      element("b", {}, `${whole(tally.reviews)} of ${counted(corpus.size, corpus.noun)}`),
      filterInWords(filter).map((words) => [" · ", isolated(words)]),
    ),
    button("clear", "Clear", clearFilters),
  );
