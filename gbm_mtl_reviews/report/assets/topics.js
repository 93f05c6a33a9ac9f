// The table of topics: complaints and praise, what a complaint costs, and its trend.

const [COMPLAINT, NEUTRAL, PRAISE] = [0, 1, 2];
const MEASURES = ["complain", "are neutral", "praise"];
const TREND_SIGNS = { rising: "↑ rising", falling: "↓ falling", steady: "steady" };

/** Gives the section each bar's figures, which are of all reviews, and the order of its bars. */
function rankTopics(section, { topics, general_verdicts, no_topic }) {
  const apart = section.bars.length - 2;
  section.order = [...topics.map((topic) => section.bars.indexOf(topic.name)), apart, apart + 1];
  section.figures = [];
  [...topics, general_verdicts, no_topic].forEach((each, place) => (section.figures[section.order[place]] = each));
  section.isApart = (bar) => bar >= apart;
}

/** The polarity that shares are taken of. */
const measured = (filter) => (filter.polarity < 0 ? COMPLAINT : filter.polarity);

function topicsSection(section, filter) {
  const [reviews] = section.sizes(null, 1);
  const [found, complaining, neutral, praising] = section.remembered(`totals ${section.chosenBar}`, () => [
    ...section.count(section.chosen, null, 1),
    ...section.count(section.chosen, section.label, 3),
  ]);
  const isFiltered = filter.query || filter.polarity >= 0 || section.chosenBar >= 0;
  const figures = [
    [whole(found), `of ${counted(reviews, "review")} ${isFiltered ? "match" : "give an opinion"}`],
    [whole(complaining), "complain"],
    neutral && [whole(neutral), "are neutral"],
    [whole(praising), "praise"],
  ];
  const charts = [
    topicTable(section, filter, reviews),
    report.figures.date && timeChart(section, filter),
    report.figures.by.map((by, column) => groupTable(section, filter, by, column)),
  ];
  return { figures, charts };
}

function topicTable(section, filter, reviews) {
  const { rating, date } = report.figures;
  const countsOf = section.byBarAndLabel();
  const shown = section.order.filter((bar) => sum(countsOf(bar)) || bar === section.chosenBar);
  if (!shown.length) return element("p", { class: "empty" }, "No finding matches.");
  const rank = (bar) => Math.max(section.figures[bar].rating_cost?.estimate ?? 0, 0) * countsOf(bar)[COMPLAINT];
  const size = (bar) => countsOf(bar)[measured(filter)];
  if (filter.narrows || filter.polarity > COMPLAINT)
    shown.sort((a, b) => section.isApart(a) - section.isApart(b) || rank(b) - rank(a) || size(b) - size(a));
  const sideOf = (bar, side) => countsOf(bar)[side] + (side === PRAISE ? countsOf(bar)[NEUTRAL] : 0);
  const longest = (bars) => largest(bars.flatMap((bar) => [sideOf(bar, COMPLAINT), sideOf(bar, PRAISE)]));
  // General verdicts can dwarf every topic, so their bar fades out at the end of the topics' scale.
  const full = longest(shown.filter((bar) => !section.isApart(bar))) || longest(shown);
  const words = section.remembered("words", () => {
    const cells = 3 * section.bars.length;
    return indices(cells).map(section.commonest(section.matching, section.shownWord, 3, section.cell, cells));
  });
  const [cost, trend] = [rating && costCell(section, shown), date && trendCell(section, filter)];

  const half = (of, side) => {
    const counts = countsOf(of);
    const drawn = section.parts(counts.map((count, label) => ((label === COMPLAINT) === (side === COMPLAINT)) * count));
    const isFew = side === COMPLAINT && counts[side] < report.few;
    const count = counts[side] && span("count", whole(counts[side]), isFew && span("few", " few"));
    const track = span(
      sideOf(of, side) > full ? "track cut" : "track",
      bar(drawn, Math.max(full, sideOf(of, side))),
      count,
    );
    const said = span("said", words[of * 3 + side].map(([word]) => word).join(", "));
    return span(side === COMPLAINT ? "half against" : "half for", track, said);
  };
  const row = (of) => {
    const [name, counts, figures] = [section.bars[of], countsOf(of), section.figures[of]];
    const described = [
      `${name}: ${counted(counts[COMPLAINT], "complaint")}, ${counts[NEUTRAL]} neutral, ${counts[PRAISE]} praise`,
      figures.rating_cost && `costs ${costInWords(figures.rating_cost)}`,
      figures.trend,
    ];
    const label = described.filter(Boolean).join(", ");
    const attributes = { title: label, "aria-label": label, "aria-pressed": section.chosenBar === of };
    const cells = [span("name named", name), half(of, COMPLAINT), half(of, PRAISE)];
    if (rating) cells.push(cost(of, counts[COMPLAINT] / reviews));
    if (date) cells.push(trend(of));
    return button("bar", `bar-0-${of}`, () => choose(section, name), attributes, cells);
  };
  const axis = block(
    "axis",
    span("name", "Topic"),
    span("against", swatch(section.colours[COMPLAINT], "Complaints")),
    span("for", swatch(section.colours[PRAISE], "Praise"), swatch(section.colours[NEUTRAL], "Neutral")),
    rating && span("cost", span("", "Points that a complaint costs"), span("lost", "Lost overall")),
    date && span("trend", "Trend"),
  );
  const apart = shown.filter(section.isApart);
  const isPartial = filter.narrows && (rating || date);
  return block(
    `chart topics${rating ? " with-cost" : ""}${date ? " with-trend" : ""}`,
    axis,
    shown.filter((bar) => !section.isApart(bar)).map(row),
    apart.length && block("apart", apart.map(row)),
    rating &&
      note(
        "“Lost overall” is what a topic takes off the mean rating: its cost times the share of reviews that complain. " +
          "Lines are 95% intervals, and the dot is hollow unless the cost is clearly above zero.",
      ),
    isPartial && note("The cost of a complaint, and the word for its trend, are estimated from all reviews."),
    note(section.note),
  );
}

const costInWords = ({ estimate, low, high }) => `${points(estimate)} points (${points(low)} to ${points(high)})`;

/** A dot with its interval, on one scale for all topics. */
function costCell(section, shown) {
  const sure = shown.map((bar) => section.figures[bar]).filter((topic) => topic.rating_cost && !topic.few);
  const high = largest(sure.map((topic) => topic.rating_cost.high)) || 1;
  const low = -Math.max(high / 6, largest(sure.map((topic) => -topic.rating_cost.estimate)));
  const at = (value) => Math.min(Math.max(value, low), high) - low;
  const mark = (name, from, to = from) =>
    element("i", {
      class: name,
      style: { left: width(at(from), high - low), right: width(high - low - at(to), high - low) },
    });
  return (bar, share) => {
    const cost = section.figures[bar].rating_cost;
    if (!cost) return span("cost");
    const plot = span("plot", mark("zero", 0), mark("interval", cost.low, cost.high), mark("dot", cost.estimate));
    const lost = span("lost", cost.estimate > 0 ? points(cost.estimate * share) : "–");
    return span(cost.low > 0 ? "cost" : "cost unsure", plot, span("estimate", points(cost.estimate)), lost);
  };
}

/** The share of reviews in up to ten stretches of time, each with about as many reviews. */
function trendCell(section, filter) {
  const sizes = section.sizes(report.periods, periodNames().length);
  const [total, stretchSizes] = [sum(sizes), Array(10).fill(0)];
  let before = 0;
  const stretchOf = sizes.map((size) => {
    const stretch = Math.min(9, Math.floor((10 * (before + size / 2)) / (total || 1)));
    [before, stretchSizes[stretch]] = [before + size, stretchSizes[stretch] + size];
    return stretch;
  });
  const [side, countsOf] = [measured(filter), section.byBarAndLabel(report.periods, sizes.length)];
  return (of) => {
    const counts = Array(10).fill(0);
    stretchOf.forEach((stretch, period) => (counts[stretch] += countsOf(of, period)[side]));
    const shares = stretchSizes.flatMap((size, stretch) => (size ? [counts[stretch] / size] : []));
    const columns = shares.map((share) => element("i", { style: { height: width(share, largest(shares)) } }));
    const direction = side === COMPLAINT ? section.figures[of].trend : null;
    return span(
      `trend ${direction ?? ""}`,
      span("spark", columns),
      span("", direction && section.figures[of].few ? "too few" : TREND_SIGNS[direction]),
    );
  };
}
