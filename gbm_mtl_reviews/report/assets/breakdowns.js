// The reviews by topic, by group and over time.

function topicsSection({ filter, tally, rest }) {
  const sum = (topic) => corpus.data.labels.reduce((total, label) => total + tally.topic(topic, label), 0);
  const named = corpus.ranked.topic.filter(sum);
  if (!named.length) return null;
  if (filter.narrows) named.sort((a, b) => tally.topic(b, "complaint") - tally.topic(a, "complaint"));
  const topics = [...named, ...[corpus.topics[corpus.noTopic], corpus.topics[corpus.verdicts]].filter(sum)];
  const most = largest(topics.flatMap((topic) => ["complaint", "praise"].map((label) => tally.topic(topic, label))));
  const hasCosts = !filter.narrows && named.some(({ figures }) => figures.rating_cost);
  const hasTrends = !filter.narrows && named.some(({ figures }) => figures.change?.difference);
  const hasRequests = tally.with("request") > 0;
  const cellsOf = (topic) => {
    const show = { [corpus.verdicts]: "verdicts", [corpus.noTopic]: "loose" }[topic.place];
    const keys = (label) => ({ ...(show ? { show } : keysOf(topic)), label });
    const count = (label) =>
      tally.topic(topic, label) ? quietLink(keys(label), whole(tally.topic(topic, label))) : "0";
    const bar = (label) =>
      cell(
        `side ${label}`,
        block("", span("number", count(label)), block("track", filled(label, tally.topic(topic, label), most))),
      );
    const first = corpus.data.labels.find((label) => tally.topic(topic, label));
    return [
      [link(keys(first), isolated(show ? SHOWN[show] : capital(topic.name))), !show && hooks.topic?.(topic, "list")],
      bar("complaint"),
      bar("praise"),
      hasRequests && cell("", count("request")),
      rest &&
        cell(
          "",
          restLink(keys("complaint"), rest.topic(topic, "complaint"), rest),
          element("small", {}, `${percent(tally.topic(topic, "complaint"), tally.reviews)} here`),
        ),
      hasCosts && cell("", !show && costMeasure(topic.figures)),
      hasTrends && cell("", !show && trendMeasure(topic)),
    ];
  };
  const headings = [
    "Topic",
    "Complain",
    "Praise",
    hasRequests && "Ask",
    rest && "The rest complain",
    hasCosts && "Cost",
    hasTrends && "Trend",
  ];
  return section(
    "topics",
    "Topics",
    note("What the problems, strengths and requests are about. A review can both complain of a topic and praise it."),
    table(headings, "topics", topics, 16, cellsOf),
  );
}

function differences() {
  const { problem_differences: ofProblems, differences: ofTopics } = corpus.figures;
  const isMore = (each) => each.share > each.share_elsewhere;
  const told = new Set(
    ofProblems.filter(isMore).map(({ column, group, topic }) => JSON.stringify([column, group, topic])),
  );
  const found = [
    ...ofProblems,
    ...ofTopics.filter(({ column, group, topic }) => !told.has(JSON.stringify([column, group, topic]))),
  ];
  // Where one group has more, that the others have fewer is no news.
  const shown = found.some(isMore) ? found.filter(isMore) : found;
  if (!shown.length) return paragraph("empty", "No difference between the groups stands out from chance.");
  const row = (each) => {
    const subject = each.problem ? corpus.named("problem", each.problem) : corpus.named("topic", each.topic);
    const keys = { ...keysOf(subject), column: each.column, group: each.group };
    return item(
      "change",
      element("h3", {}, span("tag", isolated(each.group)), link(keys, isolated(capital(subject.name)))),
      note(
        quietLink(keys, `${whole(each.complaints)} of ${counted(each.reviews, "review")}`),
        ` (${percent(each.share)}), against `,
        quietLink({ ...keys, side: "rest" }, percent(each.share_elsewhere)),
        ` of the rest. Gap: ${gapRange(each.difference)}.`,
      ),
    );
  };
  return paged(element("ul", { class: "cards" }), "differences", shown, 6, row);
}

function groupTable(filter, by, column) {
  const { inside } = corpus.scope(inGroup(filter, column, -1));
  const tallies = corpus.tallies(inside, corpus.reviews.groups[column], by.groups.length);
  const present = indices(by.groups.length).filter((group) => tallies[group].reviews);
  const cellsOf = (group) => {
    const [tally, within] = [tallies[group], { column: by.column, group: by.groups[group].name }];
    const commonest = corpus.ranked.problem.reduce(
      (best, each) => (tally.group(each) > (best ? tally.group(best) : 0) ? each : best),
      null,
    );
    const problem =
      commonest &&
      link({ ...keysOf(commonest), ...within }, isolated(commonest.name), ` (${whole(tally.group(commonest))})`);
    return [
      isolated(within.group),
      cell("", link({ show: "all", ...within }, whole(tally.reviews))),
      corpus.figures.rating && cell("", ratingOf(tally)),
      corpus.statements &&
        cell("", quietLink({ show: "complaint", ...within }, percent(tally.with("complaint"), tally.reviews))),
      corpus.statements && cell("words", problem || "–"),
    ];
  };
  const headings = [capital(by.column), capital(`${corpus.noun}s`), corpus.figures.rating && capital(ratingNoun())];
  return table(
    [...headings, ...(corpus.statements ? ["With a complaint", "Commonest problem"] : [])],
    `groups ${column}`,
    present,
    25,
    cellsOf,
  );
}

function groupsSection({ filter }) {
  const { by } = corpus.figures;
  if (!by.length) return null;
  return section(
    "groups",
    corpus.statements ? "Where it differs" : "Groups",
    corpus.statements && !filter.narrows && differences(),
    by.map((each, column) => groupTable(filter, each, column)),
  );
}

function timeSection({ filter }) {
  const test = corpus.statements && ((at) => corpus.statements.label[at] === 0);
  const chart = timeChart("page", filter, {
    test,
    keys: { show: test ? "complaint" : "all" },
    label: test && "complaint",
  });
  return chart && section("time", test ? "Reviews with a complaint, over time" : "Texts over time", chart);
}
