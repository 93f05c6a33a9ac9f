// Complaints over time, and by group.

function subject(section, filter) {
  const topic = section.chosenBar < 0 ? "" : `: ${section.bars[section.chosenBar]}`;
  return [["Complaints", "Neutral remarks", "Praise"][measured(filter)], topic];
}

function timeChart(section, filter) {
  const [names, side, unit] = [periodNames(), measured(filter), report.figures.date.unit];
  const sizes = section.sizes(report.periods, names.length);
  const byLabel = section.remembered(`periods ${section.chosenBar}`, () =>
    section.count(section.chosen, section.label, 3, report.periods, names.length),
  );
  const counts = names.map((_, period) => byLabel[3 * period + side]);
  const [first, last] = filter.periods ?? [0, names.length - 1];
  const shown = indices(names.length).slice(first, last + 1);
  const share = (period) => counts[period] / (sizes[period] || 1);
  const sure = shown.filter((period) => sizes[period] >= report.few);
  const top = Math.min(1, Math.ceil(10 * largest((sure.length ? sure : shown).map(share))) / 10) || 0.1;
  const column = (period) => {
    const title = `${names[period]}: ${whole(counts[period])} of ${counted(sizes[period], "review")}`;
    const style = { height: width(Math.min(share(period), top), top), background: section.colours[side] };
    const onclick = () => go({ from: names[period], to: names[period] });
    // The keyboard has From and To for this.
    const attributes = { title, "aria-label": title, tabindex: -1 };
    return button(
      sizes[period] < report.few ? "faint" : "",
      `period-${period}`,
      onclick,
      attributes,
      element("i", { style }),
    );
  };
  const step = Math.ceil(shown.length / 6);
  const ticks = shown.map((period, place) => span("", place % step === 0 && span("", names[period])));
  const [what, topic] = subject(section, filter);
  return block(
    "breakdown",
    heading(`${what} over time${topic}`),
    note(
      `The share of each ${unit}'s reviews that ${MEASURES[side]}. A pale bar has fewer than ${report.few} reviews.`,
    ),
    block(
      "time",
      block(
        "scale",
        [top, top / 2, 0].map((each) => span("", percent(each, 1))),
      ),
      block("periods", shown.map(column)),
      block("ticks", ticks),
    ),
  );
}

function meanRatings(section, codes, size) {
  const [totals, counts] = [new Float64Array(size), new Int32Array(size)];
  const [{ ratings }, { reviews }] = [report, section];
  for (let review = 0; review < ratings.length; review++) {
    if (!reviews[review] || Number.isNaN(ratings[review])) continue;
    totals[codes[review]] += ratings[review];
    counts[codes[review]]++;
  }
  return (code) => (counts[code] ? points(totals[code] / counts[code]) : "–");
}

function groupTable(section, filter, by, column) {
  const [names, codes, side] = [groupNames(by), report.groups[column], measured(filter)];
  const sizes = section.sizes(codes, names.length);
  const countsOf = section.byBarAndLabel(codes, names.length);
  // The tests were made on all reviews, so they do not hold for a part of them.
  const isTested =
    side === COMPLAINT && !filter.query && !filter.periods && filter.groups.every((g, c) => g < 0 || c === column);
  const found = isTested ? report.figures.differences.filter((each) => each.column === by.column) : [];
  const ranked = section.order.filter((each) => !section.isApart(each));
  const differing = ranked.filter((each) => found.some(({ topic }) => topic === section.bars[each]));
  const kept = new Set([...ranked.slice(0, 3), ...differing, ...ranked]);
  const [topics, moreTopics] = paged(
    `topics-${column}`,
    section.chosenBar < 0 ? [...kept] : [section.chosenBar],
    7,
    "More topics",
  );
  topics.sort((a, b) => section.order.indexOf(a) - section.order.indexOf(b));
  const differs = (group) => found.some((each) => each.group === names[group]);
  const present = indices(names.length).filter((group) => sizes[group]);
  if (present.length > 12) present.sort((a, b) => differs(b) - differs(a) || sizes[b] - sizes[a]);
  const [groups, moreGroups] = paged(`groups-${column}`, present, 12, "More groups");
  const share = (group, topic) => countsOf(topic, group)[side] / sizes[group];
  const full = largest(
    groups.flatMap((group) => topics.map((topic) => (sizes[group] >= report.few) * share(group, topic))),
  );
  const meanRating = report.ratings && meanRatings(section, codes, names.length);

  const cell = (group, topic) => {
    const difference = found.find((each) => each.group === names[group] && each.topic === section.bars[topic]);
    const sign = difference ? (difference.share > difference.share_elsewhere ? " ▲" : " ▼") : "";
    const depth = sizes[group] < report.few ? 0 : (0.6 * share(group, topic)) / (full || 1);
    const attributes = {
      class: difference ? "differs" : null,
      title: `${whole(countsOf(topic, group)[side])} of ${counted(sizes[group], "review")}`,
      style: { background: tint(section.colours[side], depth) },
    };
    return element("td", attributes, percent(share(group, topic), 1) + sign);
  };
  const row = (group) => {
    const pressed = { "aria-pressed": filter.groups[column] === group };
    const name = button(
      "link",
      `group-${column}-${group}`,
      () => toggle(`by.${by.column}`, names[group]),
      pressed,
      names[group],
    );
    const isFew = sizes[group] < report.few;
    return element(
      "tr",
      { class: isFew ? "faint" : null },
      element("th", { scope: "row" }, name),
      element("td", {}, whole(sizes[group]), isFew && span("few", " few")),
      meanRating && element("td", {}, meanRating(group)),
      topics.map((topic) => cell(group, topic)),
    );
  };
  const title = by.column.replaceAll("_", " ");
  const headings = [title, "Reviews", meanRating && "Rating", ...topics.map((topic) => section.bars[topic])].filter(
    Boolean,
  );
  const head = element(
    "tr",
    {},
    headings.map((text) => element("th", { scope: "col", class: "named" }, text)),
  );
  const [what, topic] = subject(section, filter);
  const signs = isTested ? " ▲ and ▼ differ from the other reviews beyond chance." : "";
  return block(
    "breakdown",
    heading(`${what} by ${title}${topic}`),
    note(`The share of each group's reviews that ${MEASURES[side]}.${signs}`),
    block("scrolls", element("table", {}, element("thead", {}, head), element("tbody", {}, groups.map(row)))),
    block("actions", moreGroups, moreTopics),
  );
}
