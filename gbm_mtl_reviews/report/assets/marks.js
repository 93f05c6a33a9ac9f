// The page for a model that marks words or spans: rates, a concordance, and each text with its marks.

const CONTEXT = 90; // Characters on each side of a line of the concordance.
const WRAPPED_LINE = /^(.{55,100})\n(?=\S)/gm; // Of prose. A verse is shorter, and a paragraph longer.
const collator = new Intl.Collator(undefined, { sensitivity: "base", numeric: true });
const LINE_ORDERS = {
  "Place in the texts": null,
  "Word before": (line) => line.before.match(/[\p{L}\p{N}]+/gu)?.reverse().join(" ") ?? "",
  "Word after": (line) => line.after.replace(/^[^\p{L}\p{N}]+/u, ""),
};

let data;
let task; // The one that is shown.
let view; // What the reader has chosen.
const boxes = Object.fromEntries(["words", "lines", "texts"].map((name) => [name, block(name)]));
const reader = element("dialog", { "aria-labelledby": "reading" });

/** A long text has more nodes than a call takes arguments. */
function refill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
}
const isShown = (text) => !view.group || task.groupOf[view.group[0]][text] === view.group[1];
const perThousand = (marked, words) => (words ? fixed((1000 * marked) / words, 1) : "–");
const range = ({ low, high }) => (low === null ? "" : `${fixed(low, 1)} to ${fixed(high, 1)}`);
const linked = (text, onclick, more) => button(null, isolated(text), onclick, { class: "link", ...more });
const anew = (key) => (remembered.delete(key), key);

function choice(label, names, choose, chosen = 0) {
  const options = names.map((name, place) => element("option", { selected: place === chosen }, name));
  const onchange = (event) => choose(event.target.selectedIndex);
  return element("label", { class: "choice" }, label, element("select", { "aria-label": label, onchange }, options));
}

const characters = new Map(); // Offsets count code points, of which a string's own indices split some in two.
function quoted(text, start, end) {
  if (!characters.has(text)) {
    const string = data.reviews.text[text].replace(WRAPPED_LINE, "$1 ");
    characters.set(text, /[\ud800-\udfff]/.test(string) ? [...string] : string);
  }
  const part = characters.get(text).slice(Math.max(start, 0), end);
  return typeof part === "string" ? part : part.join("");
}

function usesOf(word) {
  const [numbers, uses] = [task.uses[word], []];
  for (let at = 0; at < numbers.length; at += 4) {
    const [text, start, end, label] = numbers.slice(at, at + 4);
    uses.push({ word, text, start, end, label: task.labels[label] ?? null });
  }
  return uses;
}

function ratesTable({ column, groups }) {
  const full = largest(groups.map((rate) => Math.min(rate.high ?? Infinity, 2 * rate.per_thousand))) || 1;
  const along = (value) => `${(100 * Math.min(value, full)) / full}%`;
  const plot = ({ per_thousand: rate, low, high }) => [
    low !== null &&
      element("span", { class: "range", style: { left: along(low), width: along(Math.min(high, full) - low) } }),
    rate !== null && element("span", { class: "dot", style: { left: along(rate) } }),
  ];
  const cellsOf = (rate) => [
    isolated(rate.name),
    ...[rate.texts, rate.words, rate.marked].map((count, place) => cell(place ? "wide" : "", whole(count))),
    cell("", element("b", {}, perThousand(rate.marked, rate.words))),
    cell("", range(rate) || (rate.texts ? "one text" : "–")),
    cell("wide plot", element("div", { "aria-hidden": "true" }, plot(rate))),
  ];
  const headings = [capital(column), "Texts", "Words", "Marked", "Per 1,000 words", "95% interval", " "];
  return table(headings, `rates ${column}`, groups, 20, cellsOf);
}

function drawWords() {
  const query = view.query.trim().toLowerCase();
  const words = task.words
    .map((name, word) => ({ name, word }))
    .filter(({ name }) => name.toLowerCase().includes(query))
    .map((each) => {
      const uses = usesOf(each.word).filter((use) => isShown(use.text));
      return { ...each, all: uses.length, marked: uses.filter((use) => use.label !== null).length };
    })
    .filter((each) => each.marked)
    .sort((a, b) => (b.name.toLowerCase() === query) - (a.name.toLowerCase() === query) || b.marked - a.marked);
  if (!words.some((each) => each.word === view.word)) view.word = words[0]?.word;
  const cellsOf = ({ name, word, marked, all }) => [
    linked(name, () => showWord(word), { "data-word": word, "aria-current": word === view.word }),
    cell("", whole(marked)),
    cell("", whole(all)),
  ];
  const listed = () => table(["Word", "Marked", "All uses"], anew("words"), words, 50, cellsOf);
  refill(boxes.words, words.length ? listed() : paragraph("empty", "No such word is marked."));
  drawLines();
}

function showWord(word) {
  view.word = word;
  for (const each of boxes.words.querySelectorAll("[data-word]")) each.ariaCurrent = each.dataset.word === `${word}`;
  drawLines();
}

function drawLines() {
  if (view.word === undefined) return refill(boxes.lines);
  const lines = usesOf(view.word)
    .filter((use) => isShown(use.text))
    .map((use) => ({
      ...use,
      before: quoted(use.text, use.start - CONTEXT, use.start),
      after: quoted(use.text, use.end, use.end + CONTEXT),
    }));
  if (view.order) {
    for (const line of lines) line.key = view.order(line);
    lines.sort((a, b) => collator.compare(a.key, b.key));
  }
  const draw = (line) =>
    item(
      "",
      element(
        "button",
        { type: "button", class: "line", dir: "auto", onclick: () => read(line.text, line.start) },
        span("before", span("", line.before)),
        element(line.label === null ? "b" : "mark", {}, quoted(line.text, line.start, line.end)),
        span("after", line.after),
        element(
          "small",
          { title: data.names[line.text] },
          task.labels.length > 1 && line.label && `${line.label} · `,
          data.names[line.text].split("/").at(-1),
        ),
      ),
    );
  const listed = (title, isMarked) => {
    const own = lines.filter((line) => (line.label !== null) === isMarked);
    const word = element("q", {}, isolated(task.words[view.word]));
    const heading = element("h3", {}, word, `, ${title}: ${whole(own.length)}`);
    return own.length > 0 && [heading, paged(element("ul", { "aria-label": title }), anew(title), own, 10, draw)];
  };
  refill(boxes.lines, listed("marked", true), listed("not marked", false));
}

function drawTexts() {
  const cellsOf = ([text, words, marked]) => [
    [linked(data.names[text], () => read(text)), element("small", { dir: "auto" }, opening(text))],
    cell("wide", whole(words)),
    cell("", whole(marked)),
    cell("", perThousand(marked, words)),
  ];
  const texts = task.texts.filter(([text]) => isShown(text));
  refill(boxes.texts, table(["Text", "Words", "Marked", "Per 1,000 words"], anew("texts"), texts, 15, cellsOf));
}

const marksOf = (text) => {
  task.marks ??= Map.groupBy(
    task.words.flatMap((_, word) => usesOf(word).filter((use) => use.label !== null)),
    (use) => use.text,
  );
  return (task.marks.get(text) ?? []).sort((a, b) => a.start - b.start);
};

/** The text up to `end`, with its marks. One that overlaps an earlier mark shows only in the concordance. */
function withMarks(text, end, drawMark) {
  const parts = [];
  let done = 0;
  for (const use of marksOf(text).filter((each) => each.end <= end)) {
    if (use.start < done) continue;
    parts.push(quoted(text, done, use.start), drawMark(use, quoted(text, use.start, use.end)));
    done = use.end;
  }
  return [parts, quoted(text, done, end)];
}

function opening(text) {
  const [, words, ellipsis] = shortened(quoted(text, 0, 161), 160).match(/^(.*?)(\u00a0…)?$/s);
  return [withMarks(text, [...words].length, (_, marked) => element("mark", {}, marked)), ellipsis];
}

function read(text, place) {
  const drawMark = (use, words) => element("mark", { title: use.label, "data-word": use.word }, words);
  const onclick = ({ target }) => {
    if (!target.dataset.word) return;
    reader.close();
    showWord(Number(target.dataset.word));
    boxes.lines.scrollIntoView({ block: "nearest" });
  };
  const body = element("div", { class: "text", dir: "auto", tabindex: 0, onclick });
  refill(body, withMarks(text, Infinity, drawMark));
  const title = element("h2", { id: "reading" }, isolated(data.names[text]));
  const close = button(null, "Close", () => reader.close());
  refill(reader, element("header", {}, title, close), body);
  reader.showModal();
  if (place !== undefined) point(body, quoted(text, 0, place).length);
}

/** Scrolls to the word that starts so many of the string's units into the node, and underlines it. */
function point(node, units) {
  for (let part of node.childNodes) {
    if ((units -= part.textContent.length) >= 0) continue;
    if (part.nodeType === Node.TEXT_NODE) {
      const word = part.splitText(part.length + units);
      word.splitText(word.data.match(/^[\p{L}\p{M}\p{N}]*/u)[0].length);
      word.replaceWith((part = element("b", {}, word.data)));
    }
    part.classList.add("here");
    return part.scrollIntoView({ block: "center" });
  }
}

function concordanceSection() {
  const groups = task.by.flatMap((by, column) =>
    by.groups.map((rate, group) => ({ name: `${by.column}: ${rate.name}`, group: [column, group] })),
  );
  const chooseGroup = (place) => ((view.group = groups[place - 1]?.group), drawWords(), drawTexts());
  const chooseOrder = (place) => ((view.order = Object.values(LINE_ORDERS)[place]), drawLines());
  const oninput = (event) => ((view.query = event.target.value), (view.word = undefined), drawWords());
  return section(
    "concordance",
    "Concordance",
    note("Choose a word to see its uses, and a line to read it in its text."),
    block(
      "actions",
      element("input", { type: "search", placeholder: "Find a word", "aria-label": "Find a word", oninput }),
      groups.length > 0 && choice("Texts", ["All", ...groups.map((each) => each.name)], chooseGroup),
      choice("Sort lines by", Object.keys(LINE_ORDERS), chooseOrder),
    ),
    block("concordance", boxes.words, boxes.lines),
  );
}

function aboutSection() {
  const { notes, omissions, tasks } = data.figures;
  const lines = [
    "The marks are a model's predictions, with any corrections that were made, and some are wrong.",
    "An interval says how far a rate could move with other texts of the same sort. It does not allow for the model's mistakes, and one text alone gives none.",
    ...notes.filter((text) => !omissions.includes(text)),
  ];
  const folded = (title, headings, rows) =>
    fold(title, title, () => table(headings, title, rows, 20, ([name, said]) => [isolated(name), cell("", said)]));
  const barsOf = ({ bars }) => bars.map((bar) => [bar.name, whole(bar.count)]);
  return section(
    "about",
    "About this report",
    lines.map((text) => note(text)),
    data.leftOut.length > 0 && folded("Texts that were left out", ["Text", "Why"], data.leftOut),
    tasks.filter((each) => !each.is_marking).map((each) => folded(each.title, ["Item", "Count"], barsOf(each))),
  );
}

function draw(root, place) {
  [task, view] = [data.marks[place], { query: "" }];
  const { overall, by } = task;
  const { title, omissions, focus } = data.figures;
  const figure = (number, words) => block("", element("b", {}, number), element("small", {}, words));
  const chooseTask = (other) => (draw(root, other), root.querySelector("select").focus());
  const names = data.marks.map((each) => each.task);
  const header = element(
    "header",
    {},
    element("h1", {}, isolated(title), focus && [": ", isolated(focus.value)]),
    names.length > 1 && choice("Task", names, chooseTask, place),
    block(
      "figures",
      figure(whole(overall.texts), overall.texts === 1 ? "text" : "texts"),
      figure(whole(overall.words), "words"),
      figure(whole(overall.marked), `marked as ${task.task}`),
      figure(perThousand(overall.marked, overall.words), `per 1,000 words${range(overall) && ` (${range(overall)})`}`),
    ),
    omissions.map((text) => notice(text)),
  );
  const rates = by.length > 0 && section("rates", "Rates by group", by.map(ratesTable));
  const texts = section("texts", "Texts", note("Choose a text to read it with its marks."), boxes.texts);
  refill(root, element("main", { class: "sheet" }, header, rates, concordanceSection(), texts, aboutSection()), reader);
  drawWords();
  drawTexts();
}

globalThis.reportPage = { mount: (root, given) => ((data = given), draw(root, 0)) };
