// The first screen: what goes wrong, for how many, what people ask for, and what changed.
// `shown` is { filter, scope, tally, rest }: the page's filter, its reviews, and their counts beside the rest's.

const SMALL_FILE = 150; // Reviews.

function heading({ filter, tally, rest }) {
  const { title, date, focus, rating, omissions } = corpus.figures;
  const figure = (number, words) => span("", element("b", {}, number), " ", words);
  const scale = rating?.kind === "scale" && rating.scale ? `, of ${rating.scale[1]}` : "";
  const nps =
    !filter.narrows && rating?.nps?.low != null
      ? ` (${signed(rating.nps.low, 0)} to ${signed(rating.nps.high, 0)})`
      : "";
  const about = [
    focus && `${focus.column}: ${focus.value}, beside the other ${counted(focus.rest, "review")}`,
    date?.first && `${dayName(date.first)} to ${dayName(date.last)}`,
  ].filter(Boolean);
  const beside = (own, theirs) => span("", own, rest && element("small", {}, "the rest: ", theirs(rest)));
  const share = (show, words) =>
    beside(quietLink({ show }, figure(percent(tally.with(show), tally.reviews), words)), () =>
      restLink({ show }, rest.with(show), rest),
    );
  return [
    block("title", element("h1", { dir: "auto" }, title), about.length > 0 && note(about.join(" · "))),
    paragraph(
      "headline",
      link({ show: "all" }, figure(whole(tally.reviews), `${corpus.noun}${tally.reviews === 1 ? "" : "s"}`)),
      corpus.statements &&
        tally.reviews > 0 && [share("complaint", "have a complaint"), span("praising", share("praise", "have praise"))],
      rating && beside(figure(ratingOf(tally), `${ratingNoun()}${scale}${nps}`), ratingOf),
    ),
    omissions.map((text) => notice(element("b", {}, "This report is not complete. "), text)),
  ];
}

/** In the order of rank, or under a filter, of count. */
function listed(kind, { filter, tally }) {
  const present = corpus.ranked[kind].filter((group) => tally.group(group));
  return filter.narrows ? present.sort((a, b) => tally.group(b) - tally.group(a)) : present;
}

/** The gist in a paragraph, for a screen too narrow to show the lists side by side. */
function gist(shown) {
  const named = (group) => [
    quietLink(keysOf(group), isolated(group.name)),
    ` (${counted(shown.tally.group(group), "review")})`,
  ];
  const [[problem], [request]] = [listed("problem", shown), listed("request", shown)];
  const [alert] = shown.filter.narrows ? [] : corpus.figures.alerts;
  const line = (title, ...words) => paragraph("", element("small", {}, title), words);
  return block(
    "gist on-phone",
    problem && line("Fix first", named(problem)),
    request && line("Most asked for", named(request)),
    alert &&
      line(
        `${alert.kind === "new" ? "New" : "Spike"} in ${alert.period_name}`,
        isolated(alert.problem ?? capital(alert.topic)),
      ),
  );
}

const quoted = (texts, most) =>
  paragraph(
    "quotations",
    texts.map((text) => element("q", { dir: "auto" }, shortened(text, most))),
  );

function restLink(keys, count, rest) {
  return quietLink({ ...keys, side: "rest" }, percent(count, rest.reviews));
}

/** Under a focus, whether the group's interval lies wholly above the rest or below it. */
function sideOfRest({ figures }, { filter }) {
  const gap = !filter.narrows && figures?.rest?.difference;
  return gap && (gap.low > 0 ? "fewer than here" : gap.high < 0 ? "more than here" : "");
}

function problemsSection(shown) {
  const { filter, scope, tally, rest } = shown;
  const problems = listed("problem", shown);
  const known = (test) => !filter.narrows && problems.some(({ figures }) => test(figures));
  const hasCosts = known((figures) => figures.rating_cost);
  const hasTrends = known(({ change, trend }) => change?.difference || trend === "rising");
  const hasChecks = !filter.narrows && problems.some((problem) => correctedOf(problem));
  const most = largest(problems.map(tally.group));
  const row = (problem, rank) => {
    const [count, keys, side] = [tally.group(problem), keysOf(problem), sideOfRest(problem, shown)];
    const measures = [
      quietLink(
        keys,
        measure("count", whole(count), `${percent(count, tally.reviews)}${count < corpus.data.few ? " · few" : ""}`),
      ),
      hasChecks && correctedMeasure(problem),
      rest &&
        measure(
          { "fewer than here": "worse", "more than here": "better" }[side] ?? "",
          restLink(keys, rest.group(problem), rest),
          side,
        ),
      hasCosts && costMeasure(problem.figures),
      hasTrends && trendMeasure(problem),
    ];
    measures.forEach((each, column) => each && (each.dataset.heading = headings[column]));
    const isNew = problem.figures?.not_in_saved_topics && span("tag", "not in the saved topics");
    return item(
      "problem",
      span("rank", `${rank + 1}`),
      block(
        "name",
        element("h3", {}, link(keys, isolated(problem.name)), isNew, hooks.group?.(problem, "list")),
        block("track", filled("complaint", count, most)),
      ),
      block("measures", measures),
      quoted(corpus.quotations(scope.inside, problem, 3), 110),
    );
  };
  const headings = ["Reviews", hasChecks && "Corrected", rest && "The rest", hasCosts && "Cost", hasTrends && "Trend"];
  const order = hasCosts
    ? `Ranked by how many have it, and what it costs in ${costUnit()}.`
    : "Ranked by how many have it.";
  const hasEstimates = corpus.figures.rating || corpus.figures.date;
  return section(
    "problems",
    "What to fix first",
    problems.length > 0
      ? [
          block(
            "columns",
            note(
              order,
              filter.narrows && hasEstimates && " Costs and trends are shown only without a filter.",
              tally.reviews < SMALL_FILE && ` With ${counted(tally.reviews, "review")}, take the order as a hint.`,
            ),
            element(
              "div",
              { class: "measures", "aria-hidden": "true" },
              headings.map((name) => name && span("", name)),
            ),
          ),
          paged(element("ol", { class: "problems" }), "problems", problems, 10, row),
        ]
      : paragraph(
          "empty",
          tally.complaints
            ? "No complaint is repeated often enough to be named as a problem."
            : "No complaint was found.",
        ),
    coverage(tally),
  );
}

function coverage({ complaints, unfitted, verdicts, withUnfitted }) {
  if (!unfitted && !verdicts) return null;
  const loose = [
    link({ show: "unfitted" }, `${whole(unfitted)}, in ${counted(withUnfitted, "review")},`),
    ` fit${unfitted === 1 ? "s" : ""} no problem`,
  ];
  const bare = [
    link({ show: "verdicts" }, whole(verdicts)),
    ` only say${verdicts === 1 ? "s" : ""} how bad things were`,
  ];
  return paragraph(
    "coverage",
    `Of ${counted(complaints, "complaint")}, `,
    unfitted > 0 && loose,
    unfitted > 0 && verdicts > 0 && ", and ",
    verdicts > 0 && bare,
    ".",
  );
}

function briefSection(kind, title, shown) {
  const { scope, tally, rest } = shown;
  const [groups, label] = [listed(kind, shown), kind === "request" ? "request" : "praise"];
  const row = (group) => {
    const [count, keys] = [tally.group(group), keysOf(group)];
    const others = corpus
      .quotations(scope.inside, group, 1)
      .filter((text) => lettersOf(text) !== lettersOf(group.name));
    return item(
      `brief ${label}`,
      element("h3", {}, link(keys, isolated(group.name)), hooks.group?.(group, "list")),
      span(
        "figure",
        quietLink(keys, element("b", {}, whole(count))),
        element("small", {}, percent(count, tally.reviews)),
      ),
      others.length > 0 && quoted(others, 90),
      rest && note("The rest: ", restLink(keys, rest.group(group), rest)),
    );
  };
  const total = tally.with(label);
  const all = link({ show: label }, counted(total, "review"));
  const what = kind === "request" ? "a request" : "praise";
  return section(
    `${kind}s`,
    title,
    groups.length > 0 && paged(element("ul", {}), `${kind}s`, groups, 4, row),
    total > 0
      ? note(
          all,
          ` ha${total === 1 ? "s" : "ve"} ${what}`,
          groups.length ? "." : ", but none is repeated often enough to be named.",
        )
      : paragraph("empty", `No ${what.replace("a ", "")} was found.`),
  );
}

function changesSection({ filter }) {
  const { alerts, date } = corpus.figures;
  if (!date || filter.narrows) return null;
  const row = (subject, tone, word, words, keys = keysOf(subject)) =>
    item(
      "change",
      element("h3", {}, span(`tag ${tone}`, word), link(keys, isolated(capital(subject.name)))),
      note(words),
    );
  const jumps = alerts.map((alert) => () => {
    const subject = alert.problem ? corpus.named("problem", alert.problem) : corpus.named("topic", alert.topic);
    const keys = { ...keysOf(subject), during: `${alert.first}/${alert.last}` };
    const count = quietLink(keys, `${whole(alert.complaints)} of ${counted(alert.reviews, "review")}`);
    return row(subject, "worse", ALERTS[alert.kind], [count, " ", alertInWords(alert)], keys);
  });
  const moves = ({ figures }) => ["rising", "falling"].includes(figures?.trend);
  const told = new Set(corpus.ranked.problem.filter(moves).map(({ figures }) => figures.topic));
  const slow = [...corpus.ranked.problem, ...corpus.ranked.topic.filter(({ name }) => !told.has(name))]
    .filter((subject) => moves(subject) && !alertOf(subject))
    .sort((a, b) => (b.figures.trend === "rising") - (a.figures.trend === "rising"))
    .map((subject) => () => {
      const { trend, change } = subject.figures;
      return row(subject, trend === "rising" ? "worse" : "better", TRENDS[trend], halvesInWords(change));
    });
  const rows = [...jumps, ...slow];
  return section(
    "changes",
    "What changed",
    rows.length > 0
      ? paged(element("ul", {}), "changes", rows, 2, (drawn) => drawn())
      : paragraph(
          "empty",
          `No change stands out from chance. ${date.reviews < SMALL_FILE ? "With so few reviews, even a large" : "A small"} one could go unseen.`,
        ),
  );
}

function overview(shown) {
  const [requests, changes] = [briefSection("request", "What people ask for", shown), changesSection(shown)];
  const urgentFirst = corpus.figures.alerts.length ? [changes, requests] : [requests, changes];
  const beside = [urgentFirst, briefSection("strength", "What people like", shown)];
  return [gist(shown), block("overview", problemsSection(shown), block("beside", beside))];
}
