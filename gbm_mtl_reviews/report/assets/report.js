// Reads the data, draws the sections, and draws them again whenever the view changes.

const [filters, sections, dialog] = ["filters", "sections", "review"].map((id) => document.getElementById(id));
let drawnView = null;

async function readData() {
  const data = JSON.parse(document.getElementById("report").textContent);
  if (typeof data !== "string") return data;
  const binary = atob(data);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function drawSection(section, filter) {
  const { figures, charts } = (section.isTopics ? topicsSection : taskSection)(section, filter);
  const shown = figures.filter(Boolean).map(([number, caption]) => span("", element("b", {}, number), ` ${caption} `));
  const isNarrowSearch = filter.query && report.isSample && section.hasPhrases;
  return element(
    "section",
    { id: `section-${section.index}`, "aria-label": section.title },
    block("top", element("h2", {}, section.title), downloads(section)),
    element("p", { class: "figures" }, shown),
    isNarrowSearch &&
      notice("The page holds a sample of the texts, so it looks for words in each finding's own words."),
    block("columns", block("charts", charts), passagePanel(section, filter)),
  );
}

/** `force` redraws although the filters are as they were. */
function draw(force) {
  const current = view();
  current.delete("review");
  if (force || String(current) !== drawnView) {
    if (!force) for (const key of shownMore.keys()) key.startsWith("passages") && shownMore.delete(key);
    drawnView = String(current);
    keepingPlace(drawSections, force);
    showFilters(filters);
    document.getElementById("status").textContent = sections.querySelector(".figures")?.textContent ?? "";
  }
  showReview(dialog);
}

function drawSections() {
  const filter = readFilter();
  let reviews = chosenReviews(filter);
  const drawn = report.sections.map((section) => {
    section.select(filter, reviews);
    if (section.isTopics && report.sections.length > 1 && (filter.polarity >= 0 || section.chosenBar >= 0)) {
      reviews = new Uint8Array(reviews.length); // The other sections follow the topic and the polarity.
      for (let at = 0; at < section.chosen.length; at++) reviews[section.review[section.chosen[at]]] = 1;
    }
    return drawSection(section, filter);
  });
  sections.replaceChildren(...drawn);
}

/** The focused control keeps the focus, and its place on the screen. */
function keepingPlace(redraw, keepsPanels) {
  const focused = sections.contains(document.activeElement) ? document.activeElement : null;
  const [top, sectionId] = [focused?.getBoundingClientRect().top, focused?.closest("section").id];
  const scrolled = [...sections.querySelectorAll("aside")].map((panel) => panel.scrollTop);
  const isInPanel = focused?.closest("aside");
  redraw();
  if (keepsPanels) sections.querySelectorAll("aside").forEach((panel, place) => (panel.scrollTop = scrolled[place]));
  if (!focused) return;
  const again = sections.querySelector(`[data-key="${focused.dataset.key}"]`);
  if (!again) return sections.querySelector(`#${sectionId} ${isInPanel ? "aside" : "button"}`).focus();
  again.focus({ preventScroll: true });
  if (!keepsPanels && !isInPanel) scrollBy(0, again.getBoundingClientRect().top - top);
  again.scrollIntoView({ block: "nearest" });
}

function choose(section, name) {
  toggle(section.key, name);
  const panel = sections.querySelector(`#section-${section.index} aside`);
  // On a narrow screen the sentences lie below the charts, out of sight.
  if (section.chosenBar >= 0 && getComputedStyle(panel).position !== "sticky") {
    panel.focus({ preventScroll: true });
    panel.scrollIntoView();
  }
}

async function start() {
  report = await readData();
  report.rows = runningTotals(report.rowSteps);
  report.ratings &&= Float64Array.from(report.ratings, (rating) => rating ?? NaN);
  report.periods &&= Int32Array.from(report.periods);
  report.groups = report.groups.map((codes) => Int32Array.from(codes));
  report.textOf = new Map(report.held.map((review, place) => [review, report.texts[place]]));
  report.dayOf = new Map(report.days?.map((day, place) => [report.held[place], day]));
  report.isSample = report.held.length < report.rows.length;
  report.sections = report.sections.map((data, index) => new Section(data, index));
  report.topics = report.sections.find((section) => section.isTopics);
  if (report.topics) rankTopics(report.topics, report.figures);
  buildFilters(filters);
  const explore = () => document.getElementById("explore").scrollIntoView();
  addEventListener("popstate", () => draw());
  dialog.addEventListener("cancel", () => go({ review: null }));
  for (const link of document.querySelectorAll("a[data-view]"))
    link.addEventListener("click", () => setTimeout(() => (explore(), filters.elements.topic.focus())));
  new ResizeObserver(() => {
    const height = getComputedStyle(filters).position === "sticky" ? filters.offsetHeight : 0;
    document.documentElement.style.setProperty("--filters", `${height}px`);
  }).observe(filters);
  draw();
  if (String(view())) explore();
}

if (filters) start();
