// The form for the rating, the date and the groups, both of a new export and of a project.

const DATE_ORDERS = [
  ["", "Tell from the dates"],
  ["dmy", "Day, month, year"],
  ["mdy", "Month, day, year"],
  ["ymd", "Year, month, day"],
  ["ym", "Year and month"],
];
const SCALES = [
  ["", "Tell from the ratings"],
  ...["1,5", "0,5", "1,4", "1,7", "1,10", "0,10", "0,100"].map((ends) => [ends, ends.replace(",", " to ")]),
];

const typed = (value, onchange, attributes = {}) =>
  element("input", { value, onchange: ({ target }) => onchange(target.value.trim()), ...attributes });
const keyed = (name, node) => Object.assign(node, { name });

/** `read` says how `choices` read the columns, and `set` takes the choices that change. */
function columnFields(read, choices, others, set) {
  const options = (own) => [
    ["none", "None"],
    ...[...new Set([...others, own].filter((name) => name && name !== "none"))].map((name) => [name, name]),
  ];
  const one = (name, title, hint) => {
    const own = choices[name] ?? read[name]?.column;
    return field(
      title,
      keyed(
        name,
        choice(options(own), own ?? "none", (value) => set({ [name]: value })),
      ),
      hint,
    );
  };
  const likely = [...new Set([...(read.groupCandidates ?? []), ...choices.by])];
  const group = (name) =>
    keyed(
      name,
      tick(
        choices.by.includes(name),
        (on) => set({ by: on ? [...choices.by, name] : choices.by.filter((each) => each !== name) }),
        isolated(name),
      ),
    );
  const more = [
    ["", likely.length ? "Another column…" : "Choose a column…"],
    ...others.filter((name) => !likely.includes(name)).map((name) => [name, name]),
  ];
  return [
    block(
      "fields",
      one("rating", "Rating", read.rating?.scale && `From ${read.rating.scale.join(" to ")}`),
      one("date", "Date", read.date?.span && read.date.span.join(" to ")),
    ),
    element(
      "fieldset",
      {},
      element("legend", {}, "Compare by"),
      likely.map(group),
      more.length > 1 &&
        Object.assign(
          choice(more, "", (name) => set({ by: [...choices.by, name] })),
          { ariaLabel: "Compare by another column" },
        ),
    ),
  ];
}

const rareColumnFields = (choices, set) => [
  field(
    "Rating scale",
    keyed(
      "scale",
      choice(SCALES, choices.rating_scale?.join(), (ends) =>
        set({ rating_scale: ends ? ends.split(",").map(Number) : null }),
      ),
    ),
    "--rating_scale",
  ),
  field(
    "Ratings in words, worst first",
    typed(choices.rating_order?.join(", "), (words) => set({ rating_order: words.split(/\s*,\s*/).filter(Boolean) }), {
      placeholder: "Poor, Fair, Good",
    }),
    "--rating_order",
  ),
  field(
    "Order in a date",
    keyed(
      "order",
      choice(DATE_ORDERS, choices.date_order, (order) => set({ date_order: order || null })),
    ),
    "--date_order",
  ),
  field(
    "Day of the export, for “5 days ago”",
    typed(choices.today, (today) => set({ today: today || null }), { type: "date" }),
    "--today",
  ),
];

/** Draws `node` anew, and gives the keyboard back to the control that had it. */
function redraw(node, ...children) {
  const name = document.activeElement.closest(".tick")?.name ?? document.activeElement.name;
  refill(node, children);
  const same = name && [...node.querySelectorAll("select, .tick")].find((each) => each.name === name);
  (same?.control ?? same)?.focus?.();
}

async function changeColumns() {
  let read = await post("columns");
  const [{ choices }, form] = [read, block("")];
  const set = attempt(async (changes) => {
    read = await post("columns", {}, Object.assign(choices, changes));
    node.querySelector(".fault").textContent = "";
    draw();
  });
  const draw = () =>
    redraw(
      form,
      columnFields(read, choices, read.columns, set),
      read.doubts.map((text) => notice(text)),
      block("fields", rareColumnFields(choices, set)),
    );
  draw();
  const submit = () => post("columns", { saves: true }, choices).then(() => location.assign(screenAddress()));
  const node = dialog("Rating, date and groups", form, { action: "Save", submit });
}
