// The current view as CSV, and the topics as the YAML that --topics reads.

function download(name, type, content) {
  const address = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

function csvCell(value) {
  if (typeof value !== "string") return Number.isNaN(value) ? "" : (value ?? "");
  // An apostrophe makes a spreadsheet show as text what it would otherwise run.
  return `"${(/^([\t\r]|\s*[=+\-@])/.test(value) ? `'${value}` : value).replaceAll('"', '""')}"`;
}

// Without the byte-order mark, Excel garbles every accent.
const downloadCsv = (name, rows) =>
  download(name, "text/csv", `\ufeff${rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("")}`);

function saveCounts(section) {
  const countsOf = section.byBarAndLabel();
  const bars = (section.order ?? indices(section.bars.length)).filter((bar) => sum(countsOf(bar)));
  const estimated = section.isTopics ? ["cost", "cost_low", "cost_high", "trend"] : [];
  const row = (bar) => {
    const { rating_cost: cost, trend } = section.figures?.[bar] ?? {};
    return [
      section.bars[bar],
      ...countsOf(bar),
      ...(section.isTopics ? [cost?.estimate, cost?.low, cost?.high, trend] : []),
    ];
  };
  downloadCsv("counts.csv", [[section.isTopics ? "topic" : "item", ...section.labels, ...estimated], ...bars.map(row)]);
}

function saveFindings(section) {
  const quoteOf = new Map(section.quoted.map((mention, quote) => [mention, quote]));
  const { by, rating, date } = report.figures;
  const own = section.isTopics ? ["topic", "polarity", "aspect", "opinion"] : ["item", "label", "span", "words"];
  const carried = [rating?.column, date?.unit, ...by.map((each) => each.column)].filter(Boolean);
  const row = (mention) => {
    const review = section.review[mention];
    return [
      report.rows[review],
      section.bars[section.bar[mention]],
      section.labels[section.label[mention]],
      section.phrases[section.term[mention]],
      section.phrases[section.word[mention]],
      quoteOf.has(mention) ? section.passage(quoteOf.get(mention)) : "",
      ...(rating ? [report.ratings[review]] : []),
      ...(date ? [date.periods[report.periods[review]]?.name] : []),
      ...by.map((each, column) => each.groups[report.groups[column][review]].name),
    ];
  };
  const header = [report.rowName.toLowerCase(), ...own, "sentence", ...carried];
  downloadCsv("findings.csv", [header, ...Array.from(section.chosen, row)]);
}

function downloads(section) {
  const saveTopics = () => download("topics.yaml", "text/yaml", report.topicsYaml);
  return block(
    "actions",
    action(`counts-${section.index}`, "Save counts (CSV)", () => saveCounts(section)),
    action(`findings-${section.index}`, "Save findings (CSV)", () => saveFindings(section)),
    section.isTopics && action("yaml", "Save topics (YAML)", saveTopics),
  );
}
