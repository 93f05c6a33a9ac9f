// The sentences behind a chart, and the whole review behind a sentence.

const TONE_SIGNS = ["−−", "−", null, "+", "++"];

/** The text from `first` to `last`, cut at every edge of a span, so that spans may overlap. */
function markedText(section, quotes, first, last, text) {
  const marks = quotes.map((quote) => {
    const [start, end, wordStart, wordEnd] = section.places.slice(6 * quote + 2, 6 * quote + 6);
    const mention = section.quoted[quote];
    // Without an aspect, the opinion carries the colour.
    const spans = start < end ? [start, end, wordStart, wordEnd] : [wordStart, wordEnd, 0, 0];
    return { spans, label: section.label[mention], bar: section.bar[mention] };
  });
  const edges = marks.flatMap((mark) => mark.spans).filter((edge) => first < edge && edge < last);
  const cuts = [...new Set([first, last, ...edges])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const covers = (at) => (mark) => mark.spans[at] <= cuts[index] && end <= mark.spans[at + 1];
    let piece = text.slice(cuts[index], end);
    if (marks.some(covers(2))) piece = element("u", {}, piece);
    const covering = marks.filter(covers(0));
    if (!covering.length) return piece;
    const ending = covering.find((mark) => mark.spans[1] === end);
    const { label, bar } = ending ?? covering[0];
    // A sign or the label follows the mark, so that colour is never all that tells it.
    const badge = TONE_SIGNS[section.tones[label] + 2] ?? (section.labels.length > 1 ? section.labels[label] : null);
    const attributes = {
      title: section.isTopics ? `${section.bars[bar]}: ${section.labels[label]}` : section.labels[label],
      "data-badge": ending ? badge : null,
      style: { background: tint(section.colours[label], 0.22) },
    };
    return element("mark", attributes, piece);
  });
}

function reviewFacts(review) {
  const rating = report.ratings?.[review] ?? NaN;
  return [
    !Number.isNaN(rating) && `rated ${rating}`,
    report.dayOf.get(review),
    ...report.figures.by.map((by, column) => by.groups[report.groups[column][review]].name),
  ].filter((fact) => fact && fact !== "(blank)");
}

const quotedText = (...children) => element("p", { lang: report.language, dir: "auto" }, children);

function passageItem(section, quotes) {
  const review = section.review[section.quoted[quotes[0]]];
  const text = report.textOf.get(review);
  const [first, end] = section.places.slice(6 * quotes[0], 6 * quotes[0] + 2);
  const last = section.hasPhrases ? end : Math.min(end, first + 400);
  const isMarked = section.hasPhrases || section.chosenBar >= 0;
  const bars = [...new Set(quotes.map((quote) => section.bars[section.bar[section.quoted[quote]]]))];
  const facts = [...(section.view !== "phrases" && section.chosenBar < 0 ? bars : []), ...reviewFacts(review)];
  const key = `review-${section.index}-${quotes[0]}`;
  const open = button(
    "link",
    key,
    () => go({ review: String(review) }),
    { title: "Read all of it" },
    `${report.rowName} ${report.rows[review]}`,
  );
  return element(
    "li",
    {},
    quotedText(markedText(section, isMarked ? quotes : [], first, last, text), last < end && "…"),
    span(
      "source",
      open,
      facts.map((fact) => ` · ${fact}`),
    ),
  );
}

/** The quotations of each passage among the chosen mentions, for as many passages as a reader could ask for now. */
function chosenPassages(section, filter, most) {
  const [isChosen, { chosen, quoted, review, places }] = [new Uint8Array(section.bar.length), section];
  for (let at = 0; at < chosen.length; at++) isChosen[chosen[at]] = 1;
  const matches = filter.query && !section.found(filter.query) && matcher(filter.query);
  const [passages, isShown] = [new Map(), new Uint8Array(report.rows.length)];
  let held = 0;
  for (let quote = 0; quote < quoted.length; quote++) {
    if (!isChosen[quoted[quote]]) continue;
    held++;
    const of = review[quoted[quote]];
    if ((passages.size > most && !isShown[of]) || (matches && !matches(section.passage(quote)))) continue;
    const key = `${of} ${places[6 * quote]}`;
    if (passages.size <= most && !passages.has(key)) passages.set(key, []);
    passages.get(key)?.push(quote);
    isShown[of] = 1;
  }
  return [[...passages.values()], held];
}

function chips(section, title, column) {
  const found = section.commonest(section.chosen, column, 8)();
  const chip = ([text, count], place) =>
    button("chip", `${title}-${place}`, () => go({ q: text }), {}, text, " ", span("size", whole(count)));
  return found.length && [element("h4", {}, title), block("chips", found.map(chip))];
}

function passagePanel(section, filter) {
  const key = `passages-${section.index}`;
  const [passages, held] = chosenPassages(section, filter, 8 * 2 ** (shownMore.get(key) ?? 0));
  const [shown, more] = paged(key, passages, 8);
  const name = section.bars[section.chosenBar];
  const cost = section.figures?.[section.chosenBar]?.rating_cost;
  const back = () => {
    const target = document.querySelector(`[data-key="bar-${section.index}-${section.chosenBar}"]`);
    (target ?? document.querySelector(`#section-${section.index} .bar`))?.focus();
  };
  const order = filter.polarity < 0 ? "Complaints first, and the clearest of them first" : "The clearest first";
  return element(
    "aside",
    { "aria-label": `${section.title}: sentences`, tabindex: -1, "data-key": `panel-${section.index}` },
    block(
      "top",
      element("h3", { class: section.isTopics ? "named" : null }, name ?? "In their own words"),
      block(
        "actions",
        button("action back", `back-${section.index}`, back, {}, "↑ Back to the chart"),
        name !== undefined && action(`all-${section.index}`, "Show all", () => (back(), go({ [section.key]: null }))),
      ),
    ),
    cost && note(`A complaint costs ${costInWords(cost)}.`),
    name !== undefined && section.isTopics && chips(section, "What is named", section.shownTerm),
    name !== undefined && chips(section, "What is said", section.shownWord),
    section.isTopics && shown.length && element("h4", {}, order),
    held < section.chosen.length &&
      notice(`A sample: ${whole(held)} of these ${whole(section.chosen.length)} are quoted. The counts cover all.`),
    shown.length
      ? element(
          "ol",
          {},
          shown.map((quotes) => passageItem(section, quotes)),
        )
      : note("No sentence to show."),
    more,
  );
}

function showReview(dialog) {
  const review = view().has("review") ? Number(view().get("review")) : -1;
  const text = report.textOf.get(review);
  if (text === undefined) return dialog.close();
  const section = report.sections[0];
  const quotes = indices(section.quoted.length).filter((quote) => section.review[section.quoted[quote]] === review);
  dialog.replaceChildren(
    block(
      "top",
      element("h3", { id: "review-title" }, `${report.rowName} ${report.rows[review]}`),
      action("close", "Close", () => go({ review: null })),
    ),
    element("p", { class: "note" }, reviewFacts(review).join(" · ")),
    quotedText(markedText(section, section.hasPhrases ? quotes : [], 0, text.length, text)),
  );
  if (!dialog.open) dialog.showModal();
}
