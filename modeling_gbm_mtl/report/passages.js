// The panel beside a chart: the chosen bar's words, and the sentences behind it.

const PASSAGES_PER_PAGE = 8;
const TONE_SIGNS = ["−−", "−", null, "+", "++"];

/** A mark's label is written after it, so that colour is never the only sign of it. */
function badge(section, label) {
  if (section.view === "diverging") return TONE_SIGNS[section.tones[label] + 2] ?? section.labels[label];
  return section.ofPhrases && section.labels.length > 1 ? section.labels[label] : null;
}

/** Cuts the text at every edge of a span, so that spans may overlap. */
function markedText(section, text, marks) {
  const characters = Array.from(text); // Offsets count code points, as Python does.
  const inside = (offset) => Math.max(0, Math.min(offset, characters.length));
  const edges = new Set([0, characters.length, ...marks.flatMap((mark) => mark.slice(2).map(inside))]);
  const cuts = [...edges].sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    const covers = (mark, at) => mark[at] <= start && end <= mark[at + 1];
    let piece = characters.slice(start, end).join("");
    if (marks.some((mark) => mark.some((_, at) => at >= 4 && at % 2 === 0 && covers(mark, at))))
      piece = element("u", {}, piece);
    const covering = marks.filter((mark) => covers(mark, 2));
    if (!covering.length) return piece;
    const ending = covering.find((mark) => inside(mark[3]) === end);
    const label = (ending ?? covering[0])[1];
    const attributes = {
      title: section.labels[label],
      "data-badge": ending ? badge(section, label) : null,
      style: { background: `${section.colours[label]}33` },
    };
    return element("mark", attributes, piece);
  });
}

function passageItem(section, report, [text, row, , marks, value]) {
  const source = [`Row ${whole(row)}`];
  const isOfText = marks[0].length === 2;
  if (value) source.push(value);
  if (isOfText) source.push(marks.map(([group]) => section.groups[group][0]).join(", "));
  // Where every word has a tag, marking them all would show nothing.
  const shown =
    isOfText || !(section.ofPhrases || section.chosen) ? [] : marks.filter((mark) => section.isChosen(...mark));
  const quote = element("p", { lang: report.language, dir: "auto" }, markedText(section, text, shown));
  return element("li", {}, quote, span("source", source.join(" · ")));
}

function relatedWords(section) {
  const { group } = section.chosen;
  const words = section.wordsOf(group, (label) => section.isChosen(group, label)).slice(0, 15);
  const chips = words.map(([word, count]) => span("chip", word, " ", span("size", whole(count))));
  return words.length && [element("h4", {}, section.relatedTitle), block("chips", chips)];
}

function passagePanel(section, report) {
  const { chosen, filter } = section;
  const chosenMarks = (passage) => passage[3].filter((mark) => section.isChosen(...mark));
  const behind = section.passages.filter((passage) => section.inSlice(passage[2]) && chosenMarks(passage).length);
  const found = behind.filter(
    (passage) =>
      searchable(passage[0]).includes(filter.query) ||
      (section.ofPhrases && chosenMarks(passage).some(([group]) => section.isFound(group))),
  );
  const byLabel = section.byLabel({ chosenOnly: true });
  const [total, held] = [sum([...byLabel.values()]), sum(behind.map((passage) => chosenMarks(passage).length))];
  const isOfTexts = !section.ofPhrases && section.unit === "text";
  const noun = isOfTexts ? "text" : "sentence";
  const shown = found.slice(0, PASSAGES_PER_PAGE * section.passagePages);
  const title = chosen ? section.groups[chosen.group][0] : "Examples";
  const size = `${counted(found.length, noun)}${filter.query && ` with “${filter.query}”`}`;
  const sample = `A sample: ${whole(held)} of these ${counted(total, isOfTexts ? "result" : "mention")} are quoted.`;
  return element(
    "aside",
    { "aria-label": `${section.title}: ${noun}s`, "data-summary": `${title}: ${size}` },
    block("top", heading(title), chosen && action("clear", "Show all", () => choose(section, null))),
    chosen && section.ofPhrases && [note(section.describe(byLabel)), relatedWords(section)],
    element("h4", {}, size),
    held < total && element("p", { class: "notice" }, sample),
    element(
      "ol",
      {},
      shown.map((passage) => passageItem(section, report, passage)),
    ),
    shown.length < found.length &&
      action("more-passages", `More ${noun}s`, () => change(section, { passagePages: section.passagePages * 2 })),
  );
}
