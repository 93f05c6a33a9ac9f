// What the reader has chosen. It lives in the address, so that a view can be linked to and Back works.
//   The page's filter: q (words), by.COLUMN, from and to (days), who (rest or all, with a focus).
//   The panel: problem, strength, request, topic with label, or show; narrowed by during, column with group, or side.

const PANEL_KEYS = ["problem", "strength", "request", "topic", "label", "show", "during", "column", "group", "side"];
const SHOWN = {
  all: "All",
  complaint: "With a complaint",
  praise: "With praise",
  request: "With a request",
  unfitted: "Complaints that fit no problem",
  verdicts: "Bare verdicts",
  loose: "Under no topic",
};

let corpus;
let hooks;

const address = () => new URLSearchParams(location.hash.slice(1));
const withoutPanel = Object.fromEntries(PANEL_KEYS.map((key) => [key, null]));
const isDay = (text) => /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));
const groupNames = (by) => by.groups.map((group) => group.name);

function changed(changes) {
  const next = address();
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  return `#${next}`;
}

function go(changes, { replace = false, state = null } = {}) {
  history[replace ? "replaceState" : "pushState"](replace ? history.state : state, "", changed(changes));
  draw();
}

/** An open panel is one step of the history, however the reader moves within it. Closing it takes that step back. */
const openPanel = (keys) => go({ ...withoutPanel, ...keys }, { replace: isPanelOpen(), state: { opened: true } });
const closePanel = () => (history.state?.opened ? history.back() : go(withoutPanel, { replace: true }));

/** Opens the reviews behind a name or a number. */
function link(keys, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (!isPanelOpen()) opener = event.currentTarget;
    openPanel(keys);
  };
  const href = changed({ ...withoutPanel, ...keys });
  return element("a", { href, "data-key": JSON.stringify(keys), onclick }, children);
}

/** A second link to the same place, which the keyboard passes over. */
const quietLink = (keys, ...children) => Object.assign(link(keys, children), { tabIndex: -1, className: "quiet" });
const keysOf = (subject) => ({ [subject.kind]: subject.name });

/** `faults` say what in the address could not be followed. */
function readFilter() {
  const [chosen, faults, { by, date, focus }] = [address(), [], corpus.figures];
  const known = new Set(["q", ...PANEL_KEYS, ...by.map((each) => `by.${each.column}`)]);
  for (const key of [...(date ? ["from", "to"] : []), ...(focus ? ["who"] : [])]) known.add(key);
  const read = (key, isValid) => {
    const value = (known.has(key) && chosen.get(key)) || "";
    if (!value || isValid(value)) return value;
    faults.push(`This report has no “${value}” for “${key.replace(/^by\./, "")}”, so that filter is not applied.`);
    return "";
  };
  for (const key of chosen.keys()) if (!known.has(key)) faults.push(`This report has no filter named “${key}”.`);
  let [from, to] = [read("from", isDay), read("to", isDay)];
  if (from && to && from > to) {
    faults.push(`The period ended before it began, so it is shown from ${dayName(to)} to ${dayName(from)}.`);
    [from, to] = [to, from];
  }
  const groups = by.map((each) =>
    groupNames(each).indexOf(read(`by.${each.column}`, (it) => groupNames(each).includes(it))),
  );
  const who = read("who", (value) => ["rest", "all"].includes(value));
  const filter = { query: (chosen.get("q") ?? "").trim(), groups, from, to, who };
  const narrows = Boolean(filter.query || from || to || who || groups.some((group) => group >= 0));
  return {
    ...groups.reduce((it, group, column) => (group < 0 ? it : inGroup(it, column, group)), filter),
    narrows,
    faults,
  };
}

/** A filter with another group of one column, or with -1 for all. The focus's own column spans all reviews. */
function inGroup(filter, column, group) {
  const isOwn = corpus.figures.by[column].column === corpus.figures.focus?.column;
  return { ...filter, groups: filter.groups.with(column, group), who: isOwn ? "all" : filter.who };
}

function filterInWords({ query, groups, from, to, who }) {
  const { by, focus } = corpus.figures;
  return [
    focus && who !== "all" && `${focus.column}: ${who === "rest" ? "all but " : ""}${focus.value}`,
    ...by.map((each, column) => groups[column] >= 0 && `${each.column}: ${each.groups[groups[column]].name}`),
    (from || to) && [from && `from ${dayName(from)}`, to && `to ${dayName(to)}`].filter(Boolean).join(" "),
    query && `with the words: ${query}`,
  ].filter(Boolean);
}

/** What the panel shows: null if nothing, or with `missing` if the address names what the report lacks. */
function readSelection() {
  const chosen = address();
  const kind = ["problem", "strength", "request", "topic", "show"].find((each) => chosen.has(each));
  if (!kind) return null;
  const name = chosen.get(kind);
  const subject = corpus.named(kind, name);
  const isShown = kind === "show" && Object.hasOwn(SHOWN, name) && (corpus.statements || name === "all");
  if (!subject && !isShown)
    return { missing: `This report has no ${kind === "show" ? "list" : kind} named “${name}”.` };

  const labels = corpus.data.labels ?? [];
  const asked = [subject?.label, isShown && name, chosen.get("label")].find((each) => labels.includes(each));
  const label = name === "all" && isShown ? null : (asked ?? "complaint");
  const { group, topic, label: labelOf } = corpus.statements ?? {};
  const isAbout = subject
    ? (at) => (kind === "topic" ? topic : group)[at] === subject.place
    : {
        unfitted: (at) => group[at] < 0 && topic[at] !== corpus.verdicts,
        verdicts: (at) => topic[at] === corpus.verdicts,
        loose: (at) => topic[at] === corpus.noTopic,
      }[name];
  const code = labels.indexOf(label);
  const test = label && ((at) => labelOf[at] === code && (!isAbout || isAbout(at)));
  const hasLabels = kind === "topic" || (isShown && ["verdicts", "loose"].includes(name));
  const keys = { [kind]: name, label: hasLabels ? label : null };
  return { kind, name, subject, label, hasLabels, test, keys, title: subject ? capital(name) : SHOWN[name] };
}

/** The page's filter, narrowed for the panel alone. */
function readNarrowing(filter) {
  const [chosen, { by, date }, keys, faults] = [address(), corpus.figures, {}, []];
  if (chosen.has("during")) {
    const [from, to] = chosen.get("during").split("/");
    if (date && isDay(from) && isDay(to) && from <= to)
      [filter, keys.during] = [{ ...filter, from, to }, `${from}/${to}`];
    else faults.push(`“${chosen.get("during")}” is not a period of this report, so it is not applied.`);
  }
  if (chosen.has("group")) {
    const column = by.findIndex((each) => each.column === chosen.get("column"));
    const group = column < 0 ? -1 : groupNames(by[column]).indexOf(chosen.get("group"));
    if (group < 0) faults.push(`This report has no group named “${chosen.get("group")}”, so it is not applied.`);
    else
      [filter, keys.column, keys.group] = [
        { ...inGroup(filter, column, group), against: column },
        by[column].column,
        chosen.get("group"),
      ];
  }
  if (chosen.get("side") === "rest") keys.side = "rest";
  return { filter, keys, faults };
}
