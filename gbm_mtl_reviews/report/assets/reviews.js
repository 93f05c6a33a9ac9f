// Lists of reviews. Each shows what it said, and opens in place to its whole text and its cells.

const LABEL_NAMES = { complaint: "Complaint", praise: "Praise", request: "Request" };
const SNIPPET = 240; // Characters.

const rowName = (source, row) => `${corpus.data.sources.length > 1 ? `${source}, row` : "Row"} ${row}`;

function reviewOf(place) {
  const { source, row, text } = corpus.reviews;
  return { place, source: corpus.data.sources[source[place]], row: row[place], text: text[place] };
}

/** The words around the first match of the search, or else the review's opening. */
function snippet(review) {
  const text = corpus.plain(review);
  const [[at = 0] = []] = matchesIn(text, corpus.patterns);
  const space = text.indexOf(" ", at - SNIPPET / 3);
  const start = at < SNIPPET / 2 ? 0 : space >= 0 && space < at ? space + 1 : at;
  const words = highlighted(shortened(text.slice(start), SNIPPET), corpus.patterns);
  return element("p", { class: "snippet", dir: "auto" }, start > 0 && "… ", words);
}

/** Each piece of text has its offset in `data-start`, by which a selection can be placed in the review. */
function markedText(review, statements) {
  const [slice, { fields, skipped }] = [corpus.slicer(review), corpus.reviews];
  const ends = [
    ...statements.flatMap(({ start, end }) => [start, end]),
    ...skipped[review].flat(),
    ...fields[review].flatMap((field) => field.slice(1)),
  ];
  const cuts = [...new Set([0, slice.size, ...ends])].sort((a, b) => a - b);
  const pieces = cuts.slice(0, -1).map((start, place) => {
    const text = corpus.decoded(slice(start, cuts[place + 1]));
    const field = fields[review].find((each) => each[1] === start);
    if (!text.trim() && fields[review].some((each) => each[2] === start)) return null;
    const statement = statements.find((each) => each.start <= start && start < each.end);
    const isSkipped = skipped[review].some(([first, last]) => first <= start && start < last);
    const title = statement && [LABEL_NAMES[statement.label], statement.group?.name].filter(Boolean).join(": ");
    const attributes = {
      class: isSkipped ? "skipped" : statement && `said ${statement.label}`,
      title,
      "data-start": start,
    };
    return [
      field && element("small", { class: "field" }, field[0]),
      element("span", attributes, highlighted(text, isSkipped ? [] : corpus.patterns)),
    ];
  });
  return element("p", { class: "text", dir: "auto", "data-review": review }, pieces);
}

function wholeReview(review) {
  const { cells, columns, skipped } = corpus.reviews;
  const statements = corpus.statementsOf(review);
  const labels = Object.keys(LABEL_NAMES).filter((label) => statements.some((each) => each.label === label));
  const pairs = indices(cells[review].length / 2).map((pair) => [
    columns[cells[review][2 * pair]],
    cells[review][2 * pair + 1],
  ]);
  const edited = (statement) => {
    const controls = hooks.statement?.(statement, "review");
    return controls && item("", span(`said ${statement.label}`, statement.text), controls);
  };
  const edits = statements.map(edited).filter(Boolean);
  return block(
    "whole",
    markedText(review, statements),
    paragraph(
      "key",
      labels.map((label) => span(`said ${label}`, LABEL_NAMES[label])),
      skipped[review].length > 0 && span("skipped", "Not read"),
    ),
    edits.length > 0 && element("ul", { class: "edits" }, edits),
    pairs.length > 0 &&
      element(
        "dl",
        {},
        pairs.map(([name, value]) => [element("dt", { dir: "auto" }, name), element("dd", { dir: "auto" }, value)]),
      ),
    hooks.review?.(reviewOf(review)),
  );
}

function reviewItem(key, [review, numbers]) {
  const [{ rating, day, groups }, { source, row }, { by }] = [corpus.reviews, reviewOf(review), corpus.figures];
  const statements = numbers.map((number) => corpus.statement(number));
  const showsMatch = statements.some(({ text }) => matchesIn(text, corpus.patterns).length);
  const rated = rating?.[review] ?? null;
  const about = [
    rated !== null &&
      (isYesOrNo() ? `${corpus.figures.rating.column}: ${rated ? "yes" : "no"}` : `rated ${rated}`.replace("-", "−")),
    day?.[review] && dayName(day[review]),
    ...by.map((each, column) => each.groups[groups[column][review]].name),
  ].filter(Boolean);
  // A title often repeats a sentence. Where statements can be edited, each has to be there.
  const isFirst = ({ text }, place) =>
    statements.findIndex((each) => lettersOf(each.text) === lettersOf(text)) === place;
  return item(
    "review",
    (hooks.statement || statements.length > 20 ? statements : statements.filter(isFirst)).map((statement) =>
      element(
        "p",
        { class: `statement ${statement.label}`, dir: "auto" },
        highlighted(statement.text, corpus.patterns),
        hooks.statement?.(statement, "list"),
      ),
    ),
    (!statements.length || (corpus.patterns.length > 0 && !showsMatch)) && snippet(review),
    fold(
      `${key} review ${review}`,
      [span("row", rowName(source, row)), about.map((words) => [" · ", isolated(words)])],
      () => wholeReview(review),
    ),
  );
}

const reviewList = (key, members, size) =>
  paged(element("ul", { class: "reviews" }), key, members, size, (member) => reviewItem(key, member));

function matchesSection({ filter, scope, tally }) {
  if (!filter.query) return null;
  const title = `${counted(tally.reviews, corpus.noun)} match${tally.reviews === 1 ? "es" : ""}`;
  return section("matches", title, reviewList(`matches ${filter.query}`, corpus.members(scope.inside, null), 4));
}
