// Puts the page together, and is all that another program calls:
//
//   const page = reportPage.mount(root, data, hooks);   `data` is page_data.py's
//   page.update(changedKeysOfData);                     keeps the reader's view, place and focus
//   page.unmount();
//
// Each hook is optional, and returns a node to add, or null. Give a control a `data-key`, and it keeps the focus.
//   toolbar()                      beside the search
//   group(group, where)            { kind, name, label, place, topic }; `where` is "list" or "panel"
//   topic(topic, where)            { kind, name, place }
//   statement(statement, where)    { number, review, place, start, end, label, group, topic, text }; "list" or "review"
//   review(review)                 { place, source, row, text }, under a review that is opened
//   panel(selection)               { kind, subject, label, query, members }, where a member is [review, [statements]]

let parts; // The page's fixed elements.
let drawn; // What they show now.
let opener; // The link that opened the panel.

const isPanelOpen = () => !parts.panel.hidden;
const refill = (node, ...children) => node.replaceChildren(...element("div", {}, children).childNodes);

function drawPage(filter, faults) {
  const scope = corpus.scope(filter);
  const [[tally], [rest]] = [corpus.tallies(scope.inside), scope.rest ? corpus.tallies(scope.rest) : []];
  const shown = { filter, scope, tally, rest };
  const findings = corpus.statements && tally.reviews > 0;
  refill(parts.heading, heading(shown));
  showFilter(parts.filters, filter);
  refill(parts.tools, hooks.toolbar?.());
  refill(
    parts.content,
    filterLine(filter, tally),
    faults.map((fault) => notice(fault, " ", !filter.narrows && button("clear", "Dismiss", clearFilters))),
    matchesSection(shown),
    !tally.reviews && !filter.query && paragraph("empty", `No ${corpus.noun} passes this filter.`),
    findings && [overview(shown), checksSection(shown), topicsSection(shown)],
    tasksSection(shown),
    tally.reviews > 0 && [groupsSection(shown), timeSection(shown)],
    aboutSection(shown),
  );
  parts.status.textContent = filter.narrows ? `${counted(tally.reviews, corpus.noun)} shown.` : "";
}

function drawPanel(selection, filter, isAnother) {
  const [{ panel, sheet, shade }, wasOpen] = [parts, isPanelOpen()];
  const scrolled = isAnother ? 0 : panel.scrollTop;
  panel.hidden = shade.hidden = !selection;
  sheet.inert = Boolean(selection);
  document.documentElement.classList.toggle("has-panel", Boolean(selection));
  refill(panel, selection && panelContent(selection, filter));
  panel.scrollTop = scrolled;
  if (selection && isAnother) panel.querySelector("h2").focus({ preventScroll: true });
  if (!selection && wasOpen && opener) focusOn(sheet, opener);
}

/** The same control, or the one that has taken its place. */
function focusOn(root, control) {
  const key = control.dataset?.key;
  const found = control.isConnected
    ? control
    : key && [...root.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  (found || root.querySelector("h2[tabindex]") || parts.content).focus({ preventScroll: true });
}

function draw() {
  const [filter, chosen, focused] = [readFilter(), readSelection(), document.activeElement];
  const selection = chosen?.missing ? null : chosen;
  const page = JSON.stringify([filter, chosen?.missing]);
  const panel = selection && JSON.stringify(PANEL_KEYS.map((key) => address().get(key)));
  if (page !== drawn.page) drawPage(filter, [...filter.faults, chosen?.missing].filter(Boolean));
  if (page !== drawn.page || panel !== drawn.panel) drawPanel(selection, filter, panel !== drawn.panel);
  drawn = { page, panel };
  if (!focused.isConnected && document.activeElement === document.body)
    focusOn(selection ? parts.panel : parts.sheet, focused);
}

function mount(root, data, givenHooks = {}) {
  [corpus, hooks, drawn] = [new Corpus(data), givenHooks, {}];
  remembered.clear();
  parts = {
    heading: element("header", {}),
    filters: filterBar(),
    tools: block("tools"),
    content: element("div", { class: "content", tabindex: -1 }),
    shade: element("div", { class: "shade", hidden: "", onclick: closePanel }),
    panel: element("aside", {
      class: "panel",
      role: "dialog",
      "aria-modal": "true",
      "aria-labelledby": "panel-title",
      hidden: "",
    }),
    status: element("div", { class: "unseen", role: "status" }),
  };
  const skip = () => (parts.content.querySelector("#problems h3 a") ?? parts.content).focus();
  const top = [
    button("skip", "Skip to the findings", skip, { class: "skip" }),
    parts.heading,
    block("bar", parts.filters, parts.tools),
  ];
  parts.sheet = element("main", { class: "sheet" }, top, parts.content);
  root.classList.add("report");
  refill(root, parts.sheet, parts.shade, parts.panel, parts.status);

  const listening = new AbortController();
  const closeOnEscape = (event) => {
    if (event.key === "Escape" && isPanelOpen() && !event.defaultPrevented && !document.querySelector("dialog[open]"))
      closePanel();
  };
  addEventListener("popstate", draw, { signal: listening.signal });
  addEventListener("keydown", closeOnEscape, { signal: listening.signal });
  draw();
  return {
    update(changes) {
      corpus = new Corpus({ ...corpus.data, ...changes });
      drawn.page = null;
      draw();
    },
    unmount() {
      listening.abort();
      document.documentElement.classList.remove("has-panel");
      root.replaceChildren();
    },
  };
}

globalThis.reportPage = { mount, element, open: openPanel, close: closePanel, go, corpus: () => corpus };
// For a program that adds controls in the page's own manner.
Object.assign(reportPage, {
  span,
  block,
  paragraph,
  item,
  note,
  notice,
  isolated,
  button,
  paged,
  refill,
  whole,
  counted,
  capital,
  hasAll,
});
