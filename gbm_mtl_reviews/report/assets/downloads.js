// What is on the page, as CSV. Each row names the filter that it was counted under.

function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  // An apostrophe makes a spreadsheet show as text what it would otherwise run.
  return `"${(/^([\t\r]|\s*[=+\-@])/.test(value) ? `'${value}` : value).replaceAll('"', '""')}"`;
}

// Without the byte-order mark, Excel garbles every accent.
const downloadCsv = (name, rows) =>
  download(name, "text/csv", `\ufeff${rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("")}`);

const filterCell = (filter) => filterInWords(filter).join("; ") || "none";

/** Costs and trends are of the unfiltered reviews, so under a filter they are left out. */
function saveCounts(shown) {
  const { filter, tally } = shown;
  const estimated = filter.narrows ? [] : ["cost", "cost_low", "cost_high", "trend"];
  const row = (subject, label, topic, count) => {
    const { rating_cost: cost, trend } = (label === "complaint" && subject.figures) || {};
    const estimates = [cost?.estimate, cost?.low, cost?.high, trend].slice(0, estimated.length);
    return [subject.kind, subject.name, topic, label, count, tally.reviews, ...estimates, filterCell(filter)];
  };
  const groups = ["problem", "request", "strength"].flatMap((kind) => listed(kind, shown));
  downloadCsv("counts.csv", [
    ["kind", "name", "topic", "label", "reviews", "out_of", ...estimated, "filter"],
    ...groups.map((group) => row(group, group.label, corpus.topics[group.topic]?.name, tally.group(group))),
    ...corpus.ranked.topic.flatMap((topic) =>
      corpus.data.labels.map((label) => row(topic, label, topic.name, tally.topic(topic, label))),
    ),
  ]);
}

function saveMembers(members, filter, side = "inside") {
  const [{ by, rating, date }, { reviews }] = [corpus.figures, corpus];
  const named = `${side === "rest" ? "the rest, beside " : ""}${filterCell(filter)}`;
  const rows = members
    .toSorted((a, b) => a[0] - b[0])
    .flatMap(([review, numbers]) => {
      const { source, row } = reviewOf(review);
      const carried = [
        ...(rating ? [reviews.rating[review]] : []),
        ...(date ? [reviews.day[review]] : []),
        ...by.map((each, column) => each.groups[reviews.groups[column][review]].name),
      ];
      const said = numbers
        .map((number) => corpus.statement(number))
        .map((it) => [it.topic.name, it.label, it.group?.name, it.text]);
      return (said.length ? said : [["", "", "", corpus.plain(review)]]).map((cells) => [
        source,
        row,
        ...cells,
        ...carried,
        named,
      ]);
    });
  const carried = [rating, date, ...by].filter(Boolean).map((each) => each.column);
  downloadCsv("findings.csv", [["source", "row", "topic", "label", "name", "text", ...carried, "filter"], ...rows]);
}
