// The panel that opens over the page, with the reviews behind a name or a number.

const KINDS = { problem: "Problem", strength: "Strength", request: "Request", topic: "Topic" };
const TABS = { complaint: "Complaints", praise: "Praise", request: "Requests" };

function panelContent(selection, pageFilter) {
  const { filter, keys: narrowed, faults } = readNarrowing(pageFilter);
  const { subject, label, test, keys } = selection;
  const scope = corpus.scope(filter);
  const side = narrowed.side && scope.rest ? "rest" : "inside";
  const [mask, members] = [scope[side], corpus.members(scope[side], test)];
  const [tally] = corpus.tallies(mask);
  const key = `panel ${JSON.stringify([keys, narrowed])}`;
  const isNarrowed = Object.keys(narrowed).length > 0;

  const topic = subject?.kind !== "topic" && subject && corpus.topics[subject.topic];
  const kind = [
    KINDS[selection.kind] ?? capital(`${corpus.noun}s`),
    topic && [" in ", link({ topic: topic.name, label }, isolated(topic.name))],
  ];
  const head = element(
    "header",
    {},
    block("", note(kind), element("h2", { id: "panel-title", tabindex: -1, dir: "auto" }, selection.title)),
    button("close", "Close", closePanel),
  );

  const statements = members.reduce((total, [, numbers]) => total + numbers.length, 0);
  const ratings = members
    .map(([review]) => corpus.reviews.rating?.[review] ?? null)
    .filter((rating) => rating !== null);
  const [rest] = side === "inside" && scope.rest && test ? corpus.tallies(scope.rest) : [];
  const figures = paragraph(
    "headline",
    span(
      "total",
      element("b", {}, whole(members.length)),
      test
        ? ` of ${counted(tally.reviews, "review")} (${percent(members.length, tally.reviews)})`
        : ` ${corpus.noun}${members.length === 1 ? "" : "s"}`,
    ),
    statements > 0 && span("", element("b", {}, whole(statements)), ` statement${statements === 1 ? "" : "s"}`),
    rest &&
      span(
        "",
        element("b", {}, restLink({ ...keys, ...narrowed }, corpus.members(scope.rest, test).length, rest)),
        " of the rest",
      ),
    ratings.length > 0 && span("", element("b", {}, ratingOf({ ratings })), ` ${ratingNoun()}`),
  );
  const within = filterInWords(filter).join(" · ");
  const estimates = label === "complaint" && !filter.narrows && !isNarrowed && subject?.figures;
  const alert = label === "complaint" && subject && !filter.narrows && narrowed.during && alertOf(subject);
  const gap = estimates?.rest?.difference;
  return [
    head,
    block(
      "body",
      faults.map((fault) => notice(fault)),
      selection.hasLabels && labelTabs(selection, narrowed, tally),
      figures,
      (within || isNarrowed) &&
        note(
          side === "rest" && "The rest, beside ",
          isolated(within),
          isNarrowed && [" · ", link(keys, "Undo this narrowing")],
        ),
      subject && !filter.narrows && !isNarrowed && correctedInWords(subject, label),
      estimates && corpus.figures.rating && paragraph("estimate", costInWords(estimates)),
      ((estimates && corpus.figures.date) || (alert && Object.keys(narrowed).length === 1)) &&
        paragraph("estimate", trendInWords(subject)),
      gap && paragraph("estimate", `95% interval of the gap to the rest: ${gapRange(gap)}.`),
      subject && (subject.kind === "topic" ? hooks.topic : hooks.group)?.(subject, "panel"),
      hooks.panel?.({ kind: selection.kind, subject, label, query: filter.query, members }),
      groupsWithin(selection, narrowed, tally, key),
      timeChart(key, filter, { ...selection, keys: { ...keys, ...narrowed } }, side),
      test &&
        side === "inside" &&
        corpus.figures.by.map((by, column) =>
          fold(`${key} by ${column}`, `By ${by.column}`, () => sharesByGroup(selection, narrowed, filter, column, key)),
        ),
      block(
        "lead",
        element("h3", {}, test ? "In their own words" : capital(`${corpus.noun}s`)),
        members.length > 0 && button("save list", "Save as CSV", () => saveMembers(members, filter, side)),
      ),
      members.length > 0 ? reviewList(key, members, 20) : paragraph("empty", "There are none."),
    ),
  ];
}

function labelTabs({ keys, subject, name, label }, narrowed, tally) {
  const topic = subject ?? corpus.topics[name === "verdicts" ? corpus.verdicts : corpus.noTopic];
  const tab = ([each, title]) => {
    const node = link({ ...keys, ...narrowed, label: each }, `${title} ${whole(tally.topic(topic, each))}`);
    if (each === label) node.setAttribute("aria-current", "true");
    return node;
  };
  return element("nav", { class: "tabs", "aria-label": "What is said" }, Object.entries(TABS).map(tab));
}

/** The problems, strengths or requests of a topic. */
function groupsWithin({ kind, subject, name, label }, narrowed, tally, key) {
  if (kind !== "topic" && !(kind === "show" && name === "loose")) return null;
  const isWithin = (group) => group.label === label && group.topic === (subject?.place ?? -1) && tally.group(group);
  const groups = corpus.groups.filter(isWithin).sort((a, b) => tally.group(b) - tally.group(a));
  const row = (group) =>
    item(
      "",
      link({ ...keysOf(group), ...narrowed }, isolated(group.name), element("b", {}, whole(tally.group(group)))),
    );
  return groups.length > 0 && paged(element("ul", { class: "within" }), `${key} groups`, groups, 6, row);
}

function sharesByGroup({ test, keys }, narrowed, filter, column, key) {
  const by = corpus.figures.by[column];
  // A link narrows by one column, so this table does too.
  const base = { ...readFilter(), from: filter.from, to: filter.to };
  const { inside } = corpus.scope(inGroup(base, column, -1));
  const counts = countsByPart(inside, corpus.members(inside, test), corpus.reviews.groups[column], by.groups.length);
  const total = (name) => counts.reduce((sum, each) => sum + each[name], 0);
  const [flagged, reviews] = [total("count"), total("reviews")];
  const cellsOf = (group) => {
    const [its, { name }] = [counts[group], by.groups[group]];
    return [
      isolated(name),
      cell("", link({ ...keys, during: narrowed.during, column: by.column, group: name }, whole(its.count))),
      cell("", whole(its.reviews)),
      cell("", percent(its.count, its.reviews)),
      cell("", reviews > its.reviews ? percent(flagged - its.count, reviews - its.reviews) : "–"),
    ];
  };
  const present = indices(counts.length).filter((group) => counts[group].reviews);
  return table(
    [capital(by.column), "Reviews", "Out of", "Share", "The rest"],
    `${key} rows ${column}`,
    present,
    10,
    cellsOf,
  );
}
