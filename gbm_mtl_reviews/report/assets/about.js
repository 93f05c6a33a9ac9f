// A model's other tasks, what was left out, and how to read the figures.

function taskSection(task, place, { filter }) {
  const isRate = task.unit === "word" && task.count !== task.units;
  const most = largest(task.bars.map((bar) => bar.count));
  const hasLabels =
    task.bars.some(({ name, labels }) => Object.keys(labels).some((label) => label !== name)) &&
    new Set(task.bars.flatMap(({ labels }) => Object.keys(labels))).size > 1;
  const examples = corpus.data.examples[place];
  const cellsOf = (bar, rank) => [
    isolated(bar.name),
    cell("side praise", block("", span("number", whole(bar.count)), block("track", filled("plain", bar.count, most)))),
    hasLabels &&
      cell(
        "words",
        Object.entries(bar.labels)
          .map(([label, count]) => `${label} ${whole(count)}`)
          .join(", "),
      ),
    examples[rank] !== null &&
      cell(
        "words",
        element("q", { dir: "auto" }, exampleOf(examples[rank], bar.name)),
        element("small", {}, rowName(reviewOf(examples[rank]).source, reviewOf(examples[rank]).row)),
      ),
  ];
  const total = isRate
    ? `${whole(task.count)} of ${counted(task.units, "word")} (${percent(task.count, task.units)}).`
    : task.mean !== null
      ? `The mean of ${counted(task.count, "text")} is ${Number(task.mean.toPrecision(4))}.`
      : `${whole(task.count)} in ${counted(task.units, task.unit)}.`;
  const headings = ["Item", "Count", hasLabels && "Labels", examples.some((each) => each !== null) && "Example"];
  return [
    element("h3", {}, task.title),
    note(total, filter.narrows && " The filter does not apply to these counts."),
    task.bars.length > 0 && table(headings, `task ${place}`, task.bars, 12, cellsOf),
  ];
}

function exampleOf(review, phrase) {
  const text = corpus.plain(review);
  const at = Math.max(text.toLowerCase().indexOf(phrase.toLowerCase()), 0);
  const start = at < 60 ? 0 : text.lastIndexOf(" ", at - 40) + 1;
  return `${start ? "… " : ""}${shortened(text.slice(start), 120)}`;
}

function tasksSection(shown) {
  const { tasks } = corpus.figures;
  const title = corpus.statements ? "What else the model found" : "What the model found";
  return (
    tasks.length > 0 &&
    section(
      "tasks",
      title,
      tasks.map((task, place) => taskSection(task, place, shown)),
    )
  );
}

function leftOutTable() {
  const cellsOf = ({ source, row, reason, repeats, text }) => [
    rowName(source, row),
    cell("words", repeats ? `Repeats ${rowName(...repeats).replace(/^Row/, "row")}` : capital(reason)),
    cell("words", isolated(text)),
  ];
  return table(["Row", "Why", "Text"], "left out rows", corpus.data.leftOut, 50, cellsOf);
}

function aboutSection(shown) {
  const { figures, statements, data } = corpus;
  const lines = [
    ...figures.notes.filter((text) => !figures.omissions.includes(text)),
    "The findings are a model's predictions, and some are wrong. Choose any name or count to read what is behind it.",
    statements &&
      `A review counts once for each problem that it has. A count below ${data.few} is marked as few. A range such as “0.4 to 0.9” is a 95% interval.`,
    statements &&
      figures.rating &&
      "A cost compares reviews that have a complaint with reviews that are otherwise alike. It is an association, and not proof of a cause.",
    statements &&
      figures.date &&
      "A change is named only if it passes a test that allows for the number of tests. “Steady” means that a large change is ruled out, and “cannot tell” that it is not. A change can come from who writes, such as a new branch.",
  ];
  return section(
    "about",
    "About this report",
    element(
      "ul",
      { class: "notes" },
      lines.map((text) => text && item("", text)),
    ),
    data.leftOut.length > 0 &&
      fold(
        "left out",
        `The ${counted(data.leftOut.length, "row")} that ${data.leftOut.length === 1 ? "was" : "were"} left out`,
        leftOutTable,
      ),
    block(
      "actions",
      statements && button("save counts", "Save counts (CSV)", () => saveCounts(shown)),
      statements &&
        button("save findings", "Save findings (CSV)", () =>
          saveMembers(
            corpus.members(shown.scope.inside, () => true),
            shown.filter,
          ),
        ),
      data.topicsYaml &&
        button("save topics", "Save topics (YAML)", () => download("topics.yaml", "text/yaml", data.topicsYaml)),
      button("print", "Print", () => print()),
    ),
    note("Made with gbm-mtl."),
  );
}
