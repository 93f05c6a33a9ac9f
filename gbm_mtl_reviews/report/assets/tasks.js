// The sections of other tasks: the most frequent phrases, a distribution of labels, or a histogram.

function taskSection(section, filter) {
  const [[units], [total]] = [section.sizes(null, 1), section.count(section.matching, null, 1)];
  const figures = [[whole(units), `${section.unit}${units === 1 ? "" : "s"}`]];
  if (section.view === "phrases")
    figures.unshift(section.unit === "word" ? [percent(total, units), "of words"] : [whole(total), "mentions"]);
  if (section.view === "histogram" && total) figures.push([decimal(meanOf(section, section.matching)), "mean"]);
  const parts = report.figures.by.map((by, column) => ({
    title: by.column.replaceAll("_", " "),
    names: groupNames(by),
    codes: report.groups[column],
    choose: (name) => toggle(`by.${by.column}`, name),
  }));
  if (report.periods) {
    const choose = (name) => go({ from: name, to: name });
    parts.push({ title: report.figures.date.unit, names: periodNames(), codes: report.periods, choose });
  }
  const ignoresWords = filter.query && !section.found(filter.query);
  const charts = [
    total ? barChart(section, units) : element("p", { class: "empty" }, "None found."),
    ignoresWords && notice("These counts do not follow the words, since the page holds only a sample of the texts."),
    total && parts.map((part, place) => partChart(section, part, `${section.index}-${place}`)),
  ];
  return { figures, charts };
}

const meanOf = (section, mentions) => mentions.reduce((total, at) => total + section.values[at] / mentions.length, 0);

function legend(section) {
  const counts = section.count(section.matching, section.label, section.labels.length);
  const seen = section.labelOrder.filter((label) => counts[label]);
  return (
    section.labels.length > 1 &&
    block(
      "legend",
      seen.map((label) => swatch(section.colours[label], section.labels[label])),
    )
  );
}

function barChart(section, units) {
  const countsOf = section.byBarAndLabel();
  const totals = section.count(section.matching, section.bar, section.bars.length);
  const isRanked = section.view === "phrases" || (section.view === "labels" && section.bars.length > 7);
  const bars = section.view === "labels" ? [...section.labelOrder] : indices(section.bars.length);
  const ranked = isRanked ? bars.filter((each) => totals[each]).sort((a, b) => totals[b] - totals[a]) : bars;
  const [shown, more] = paged(`bars-${section.index}`, ranked, 20);
  const wordsOf = section.commonest(section.matching, section.word, 3, section.bar, section.bars.length);
  const full = largest(totals);
  const row = (of) => {
    const [name, words] = [section.bars[of], wordsOf(of)];
    const said = words.length && span("said", words.map(([word]) => word).join(", "));
    const share = section.view !== "phrases" && percent(totals[of], units);
    const label = `${name}: ${share ? `${counted(totals[of], section.unit)}, ${share}` : section.describe(countsOf(of))}`;
    const attributes = { title: label, "aria-label": label, "aria-pressed": section.chosenBar === of };
    const track = span("half", span("track", bar(section.parts(countsOf(of)), full)), said);
    const cells = [span("name", name), track, span("figure", whole(totals[of]), share && span("size", share))];
    return button("bar", `bar-${section.index}-${of}`, () => choose(section, name), attributes, cells);
  };
  return block("chart", section.view === "phrases" && legend(section), shown.map(row), more, note(section.note));
}

/** One bar for each group or period. */
function partChart(section, { title, names, codes, choose }, key) {
  const labels = section.labels.length;
  const units = section.sizes(codes, names.length);
  const codeOf = (at) => codes[section.review[at]];
  const counts = section.count(section.chosen, section.label, labels, codes, names.length);
  const isMean = section.view === "histogram" && section.chosenBar < 0;
  const isRate = section.view === "phrases" && section.unit === "text";
  const measure = (code) => {
    const byLabel = [...counts.subarray(code * labels, (code + 1) * labels)];
    const parts = section.parts(byLabel).map((part) => ({ ...part, amount: part.amount / units[code] }));
    const isWhole = section.view === "labels" && section.chosenBar < 0;
    const figure = isRate
      ? decimal((100 * sum(byLabel)) / units[code])
      : isWhole
        ? ""
        : percent(sum(byLabel), units[code]);
    if (!isMean) return { code, parts, figure, described: section.describe(byLabel) };
    const mean = meanOf(
      section,
      section.chosen.filter((at) => codeOf(at) === code),
    );
    return {
      code,
      parts: [{ amount: Math.abs(mean), colour: PLAIN }],
      figure: decimal(mean),
      described: decimal(mean),
    };
  };
  const [shown, more] = paged(
    `parts-${key}`,
    indices(names.length).filter((code) => units[code]),
    20,
  );
  const measures = shown.map(measure);
  const full = largest(measures.map(({ parts }) => sum(parts.map((part) => part.amount))));
  const row = ({ code, parts, figure, described }) => {
    const label = `${names[code]}: ${described}`;
    const size = span("size", `of ${whole(units[code])}`);
    const cells = [
      span("name", names[code]),
      span("track", bar(parts, full)),
      span("figure", span("value", figure), size),
    ];
    return button(
      "bar",
      `part-${key}-${code}`,
      () => choose(names[code]),
      { title: label, "aria-label": label },
      cells,
    );
  };
  return block(
    "breakdown",
    heading(section.chosenBar < 0 ? "By " : `“${section.bars[section.chosenBar]}” by `, title),
    note(isMean ? "The mean." : isRate ? "Mentions per 100 texts." : `The share of ${section.unit}s.`),
    legend(section),
    measures.map(row),
    more,
  );
}
