// Draws the sections, and redraws them as the reader chooses, searches and narrows.

const report = JSON.parse(document.getElementById("report").textContent);
const filter = { query: "", slice: null };
const sections = report.sections.map((data) => new Section(data, filter));
const contents = new Map(
  sections.map((section, index) => [section, document.querySelector(`#section-${index} .content`)]),
);
const announce = (text) => (document.getElementById("status").textContent = text);

function keyFigures(section, tallies) {
  const byLabel = section.byLabel({ chosenOnly: false });
  const [total, units] = [sum([...byLabel.values()]), section.sliceSum(section.units)];
  const leaning = (sign) =>
    sum(section.parts(byLabel, (label) => section.tones[label] * sign > 0).map((part) => part.amount));
  const figure = (number, noun) => [whole(number), number === 1 ? noun : `${noun}s`];
  const figures = [];
  if (section.ofPhrases && section.unit === "word")
    figures.push([percent(total, units), "of words"], [whole(total), "marked"]);
  else if (section.ofPhrases) figures.push(figure(total, "mention"), [whole(tallies.length), "distinct"]);
  if (section.view === "diverging")
    figures.push([percent(leaning(1), total), "positive"], [percent(leaning(-1), total), "negative"]);
  else figures.push(figure(units, section.unit));
  if (section.view === "histogram" && units)
    figures.push([decimal(section.mean((slice) => section.inSlice(slice))), "mean"]);
  return block(
    "figures",
    figures.map(([number, caption]) => block("", element("b", {}, number), " ", caption)),
  );
}

function draw(section) {
  const content = contents.get(section);
  const focused = content.contains(document.activeElement) && document.activeElement.dataset.key;
  const tallies = [...section.tallies().values()];
  const found = section.ofPhrases ? tallies.filter((tally) => section.isFound(tally.group)) : tallies;
  const nothing = element(
    "p",
    { class: "empty" },
    tallies.length ? `No bar matches “${filter.query}”.` : "None found.",
  );
  const charts = block(
    "charts",
    block("chart", found.length ? [CHARTS[section.view](section, found), note(section.note)] : nothing),
    report.column !== null && section.counts.length && breakdownChart(section, report),
  );
  const scrolled = content.querySelector("aside")?.scrollTop;
  content.replaceChildren(
    keyFigures(section, tallies),
    block("columns", charts, tallies.length && passagePanel(section, report)),
  );
  if (section.passagePages > 1) content.querySelector("aside")?.scrollTo(0, scrolled);
  if (focused)
    (content.querySelector(`[data-key="${focused}"]`) ?? content.querySelector("button"))?.focus({
      preventScroll: true,
    });
}

function change(section, update) {
  draw(Object.assign(section, update));
}

function choose(section, chosen) {
  change(section, { chosen, passagePages: 1 });
  const panel = contents.get(section).querySelector("aside");
  announce(panel.dataset.summary);
  // On a narrow screen the panel lies below the charts, out of sight.
  if (chosen && getComputedStyle(panel).position !== "sticky") panel.scrollIntoView();
}

function narrow(slice) {
  filter.slice = slice;
  document.getElementById("slice").value = slice ?? "";
  for (const section of sections) change(section, { passagePages: 1 });
  announce(`${report.column}: ${report.slices[slice] ?? "all"}`);
}

function search(query) {
  filter.query = searchable(query).trim();
  for (const section of sections) {
    section.reset();
    draw(section);
  }
  announce(document.querySelector("aside")?.dataset.summary ?? "");
}

document.getElementById("search")?.addEventListener("input", ({ target }) => search(target.value));
document
  .getElementById("slice")
  ?.addEventListener("change", ({ target }) => narrow(target.value ? Number(target.value) : null));
sections.forEach(draw);
