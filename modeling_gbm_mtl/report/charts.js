// The charts of a section. `change(section, update)` applies an update and redraws.

const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);
const ranked = (tallies, measure) =>
  tallies.filter((tally) => measure(tally) > 0).sort((a, b) => measure(b) - measure(a));
const moreBars = (section) =>
  action("more-bars", "Show more", () => change(section, { barPages: section.barPages * 2 }));

function barButton(section, { group, label = null }, description, ...cells) {
  const name = section.groups[group][0];
  const isChosen = section.chosen?.group === group && section.chosen.label === label;
  const attributes = {
    class: "bar",
    title: `${name}: ${description}`,
    "aria-label": `${name}: ${description}`,
    "aria-pressed": isChosen,
    "data-key": `bar-${group}-${label}`,
    onclick: () => choose(section, isChosen ? null : { group, label }),
  };
  return element("button", attributes, span("name", name), cells);
}

function legend(section) {
  const swatch = (colour, text) => span("", element("i", { style: { background: colour } }), text);
  const seen = section.byLabel({ chosenOnly: false });
  const labels = section.order.filter((label) => seen.has(label));
  const shown = labels.filter((label) => section.order.indexOf(label) < COLOURS.length || section.tones[label]);
  const entries = shown.map((label) => swatch(section.colours[label], section.labels[label]));
  return block("legend", entries, shown.length < labels.length && swatch(GREYS[0], "others"));
}

function divergingChart(section, tallies) {
  const leans = (sign) => (label) => Math.sign(section.tones[label]) === sign;
  const side = (sign) => (tally) => sum([...tally.byLabel].map(([label, count]) => (leans(sign)(label) ? count : 0)));
  const [criticism, praise] = [side(-1), side(1)];
  const measures = [praise, criticism, (tally) => tally.total];
  const shown = [...new Set(measures.flatMap((measure) => ranked(tallies, measure).slice(0, 10 * section.barPages)))];
  shown.sort((a, b) => praise(b) - criticism(b) - praise(a) + criticism(a));
  const full = largest([...shown.map(praise), ...shown.map(criticism)]);

  const half = (tally, sign) => {
    const parts = section.parts(tally.byLabel, leans(sign));
    const words = section.wordsOf(tally.group, leans(sign)).slice(0, 3);
    const count = side(sign)(tally);
    return span(
      sign < 0 ? "half against" : "half for",
      span("track", bar(sign < 0 ? parts.reverse() : parts, full), count && span("count", whole(count))),
      section.words.length && span("words", words.map(([word]) => word).join(", ")),
    );
  };
  const row = (tally) =>
    barButton(
      section,
      tally,
      section.describe(tally.byLabel),
      half(tally, -1),
      half(tally, 1),
      span("figure", whole(tally.total)),
    );
  const axis = block(
    "axis",
    span(""),
    span("against", "← Criticised"),
    span("for", "Praised →"),
    span("figure", "All"),
  );
  return [
    heading("Most praised and most criticised"),
    block("diverging", axis, shown.map(row)),
    shown.length < tallies.length && moreBars(section),
  ];
}

function stackedChart(section, tallies) {
  const shown = ranked(tallies, (tally) => tally.total).slice(0, 12 * section.barPages);
  const row = (tally) => {
    const words = section
      .wordsOf(tally.group, () => true)
      .slice(0, 3)
      .map(([word]) => word);
    const track = span("track", bar(section.parts(tally.byLabel), shown[0].total));
    const cells = [
      span("half", track, words.length && span("words", words.join(", "))),
      span("figure", whole(tally.total)),
    ];
    return barButton(section, tally, section.describe(tally.byLabel), cells);
  };
  return [
    heading("Most mentioned"),
    legend(section),
    shown.map(row),
    shown.length < tallies.length && moreBars(section),
  ];
}

function listsChart(section, tallies) {
  const totals = section.byLabel({ chosenOnly: false });
  const found = new Set(tallies.flatMap((tally) => [...tally.byLabel.keys()]));
  const labels = [...found].sort((a, b) => totals.get(b) - totals.get(a));
  const isAlone = section.labels.length === 1;
  const length = (isAlone ? 12 : 6) * section.barPages;
  let hasMore = labels.length > 6 * section.barPages;

  const list = (label) => {
    const count = (tally) => tally.byLabel.get(label) ?? 0;
    const all = ranked(tallies, count);
    hasMore ||= all.length > length;
    const units = section.sliceSum(section.labelUnits?.[label] ?? []);
    const size = units ? `${percent(totals.get(label), units)} of ${counted(units, "word")}` : whole(totals.get(label));
    const row = (tally) => {
      const track = span("track", bar([{ amount: count(tally), colour: PLAIN }], count(all[0])));
      const figure = span("figure", whole(count(tally)));
      return barButton(section, { group: tally.group, label }, counted(count(tally), "time"), track, figure);
    };
    const title = !isAlone && element("h4", {}, section.labels[label], " ", span("size", size));
    return block("list", title, all.slice(0, length).map(row));
  };
  const lists = labels.slice(0, 6 * section.barPages).map(list);
  return [heading("Most frequent"), block(isAlone ? "" : "lists", lists), hasMore && moreBars(section)];
}

// In a distribution each label is a group, with the same index.
function distributionChart(section, tallies) {
  const isHistogram = section.view === "histogram";
  const totals = new Map(tallies.map((tally) => [tally.group, tally.total]));
  const groups = isHistogram ? [...section.groups.keys()] : section.order;
  const found = groups.filter((group) => section.isFound(group));
  const listed = !isHistogram && groups.length > 20 && found.length ? found : groups;
  const [units, full] = [section.sliceSum(section.units), largest([...totals.values()])];
  const row = (group) => {
    const amount = totals.get(group) ?? 0;
    const colour = isHistogram ? PLAIN : section.colours[group];
    const cells = [
      span("track", bar([{ amount, colour }], full)),
      span("figure", whole(amount), span("size", percent(amount, units))),
    ];
    return barButton(section, { group }, `${counted(amount, section.unit)}, ${percent(amount, units)}`, cells);
  };
  const length = 20 * section.barPages;
  return [
    heading("Distribution"),
    block("wide", listed.slice(0, length).map(row)),
    listed.length > length && moreBars(section),
  ];
}

const CHARTS = {
  diverging: divergingChart,
  stacked: stackedChart,
  lists: listsChart,
  distribution: distributionChart,
  histogram: distributionChart,
};

/** How one slice is drawn in the breakdown: {parts, figure}, the parts on a scale that all slices share. */
function sliceMeasure(section, byLabel, slice) {
  const [total, units] = [sum([...byLabel.values()]), section.units[slice]];
  const scaled = (by) => section.parts(byLabel).map((part) => ({ ...part, amount: part.amount / by }));
  if (!units) return { parts: [], figure: "–" };
  if (section.view === "histogram" && !section.chosen) {
    const mean = section.mean((other) => other === slice);
    return { parts: [{ amount: Math.abs(mean), colour: mean < 0 ? TONE_COLOURS[1] : PLAIN }], figure: decimal(mean) };
  }
  if (section.view === "diverging" || section.view === "stacked") return { parts: scaled(total), figure: whole(total) };
  if (section.view === "distribution" && !section.chosen) return { parts: scaled(units), figure: whole(units) };
  const isShare = section.view !== "lists" || section.unit === "word";
  const parts = section.view === "lists" ? [{ amount: total / units, colour: PLAIN }] : scaled(units);
  return { parts, figure: isShare ? percent(total, units) : decimal((100 * total) / units) };
}

function breakdownCaption({ view, unit, chosen }) {
  if (view === "diverging" || view === "stacked") return "Each label's share, and the number of mentions.";
  if (view === "histogram" && !chosen) return "The mean.";
  if (view === "distribution" && !chosen) return `Each label's share, and the number of ${unit}s.`;
  return view === "lists" && unit === "text" ? "Mentions per 100 texts." : `The share of ${unit}s.`;
}

function breakdownChart(section, report) {
  const counts = section.bySlice({ chosenOnly: true });
  const measures = counts.map((byLabel, slice) => sliceMeasure(section, byLabel, slice));
  const full = largest(measures.map(({ parts }) => sum(parts.map((part) => part.amount))));
  const hasLegend = !["lists", "histogram"].includes(section.view);
  const row = ({ parts, figure }, slice) => {
    const description = `${report.slices[slice]}: ${hasLegend ? section.describe(counts[slice]) : figure}`;
    const attributes = {
      class: "bar",
      title: description,
      "aria-label": description,
      "aria-pressed": section.filter.slice === slice,
      "data-key": `slice-${slice}`,
      onclick: () => narrow(section.filter.slice === slice ? null : slice),
    };
    const cells = [span("name", report.slices[slice]), span("track", bar(parts, full)), span("figure", figure)];
    return element("button", attributes, cells);
  };
  const limit = `The ${report.mostValues} commonest of ${whole(report.valueCount)} values, then the rest as one.`;
  return block(
    "breakdown",
    heading(section.chosen ? `“${section.groups[section.chosen.group][0]}” by ` : "By ", report.column),
    note(`${breakdownCaption(section)} ${report.valueCount > report.mostValues ? limit : ""}`),
    hasLegend && legend(section),
    measures.map(row),
  );
}
