// The report's own page, with the controls that shape it.

let report; // The mounted page.

const SUBJECT_KINDS = { problem: "complaint", strength: "praise", request: "request", topic: null };

/** Shows a newer version. An open panel follows its subject to a new name, and closes if it is gone. */
function showVersion(answer) {
  const view = new URLSearchParams(location.hash.slice(1));
  const kind = Object.keys(SUBJECT_KINDS).find((each) => view.has(each));
  const opened = kind && keyOfSubject({ name: view.get(kind), label: SUBJECT_KINDS[kind] });
  setState(answer.state);
  drawHint();
  if (opened) {
    const now = entryOf(state.merged[opened] ?? opened);
    now?.isShown
      ? view.set(kind, now.name)
      : [kind, "label", "during", "column", "group", "side"].forEach((each) => view.delete(each));
    history.replaceState(now?.isShown ? history.state : null, "", `#${view}`);
  }
  report.update({ ...answer.reviews, ...answer.findings });
}

async function edit(change) {
  showVersion(await post("edit", {}, change));
  tell(
    `Saved: ${state.undo}`,
    act("Undo", () => travel("undo")),
  );
}

function rename(entry) {
  const name = element("input", { value: entry.name, maxlength: 120, required: "", dir: "auto" });
  dialog(`Rename this ${kindOf(entry.label)}`, field("Name", name), {
    action: "Rename",
    submit: () => edit({ action: "rename", key: entry.key, name: name.value }),
  });
  name.select();
}

/** The likeliest come first: those that hold statements like its name, and then the rest of its topic. */
async function merge(entry) {
  const [list, corpus] = [tickList(), reportPage.corpus()];
  const [tally] = corpus.tallies(new Uint8Array(corpus.size).fill(1));
  const others = entriesOf(entry.label).filter((each) => each.key !== entry.key && each.isShown);
  const topics = new Map(topicOptions());
  const offer = ({ key: id, name, label, topic }) => {
    const count = label && tally.group(corpus.named(KINDS[label], name));
    return { id, topic, count, text: name, hint: label && `${counted(count, "review")} · ${topics.get(topic)}` };
  };
  const offers = others
    .map(offer)
    .sort((a, b) => (b.topic === entry.topic) - (a.topic === entry.topic) || b.count - a.count);
  const draw = () =>
    list.draw(
      offers.filter(({ id, text }) => list.ticked.has(id) || isNamed(text, typed.value)),
      "Nothing has that name.",
    );
  const typed = element("input", { placeholder: "Type to narrow the list", "aria-label": "Name", oninput: draw });
  const submit = () => edit({ action: "merge", keys: [...list.ticked], into: entry.key });
  dialog(`Which say the same as “${entry.name}”?`, [typed, list.node], {
    action: "Merge into it",
    submit,
    name: "large",
  });
  draw();
  if (!entry.label) return;
  const { groups } = await post("like", {}, { examples: [entry.name] });
  const rank = ({ id }) => (groups.includes(id) ? groups.indexOf(id) : groups.length);
  if (list.ticked.size || typed.value) return; // The list must not move while she works in it.
  offers.sort((a, b) => rank(a) - rank(b));
  draw();
}

function move(entry) {
  const title = `Move “${entry.name}” to…`;
  const list = chooser(title, (topic) => edit({ action: "move", key: entry.key, topic }).then(() => node.close()));
  const node = dialog(title, list.node);
  list.fill(topicOptions().map(([own, name]) => ({ key: own, name, hint: own === entry.topic ? "Now" : "" })));
}

function subjectControls(subject, where) {
  const entry = entryOf(keyOfSubject(subject));
  const control = (text, work, attributes) => button(`${where} ${text} ${entry.key}`, text, attempt(work), attributes);
  if (where === "list")
    return control("Edit", () => reportPage.open({ [subject.kind]: subject.name }), {
      class: "inline",
      "aria-label": `Edit ${entry.name}`,
    });
  return block(
    "actions",
    control("Rename", () => rename(entry)),
    control("Merge…", () => merge(entry)),
    control("Split…", () => (entry.label ? make({ within: entry }) : splitTopic(entry))),
    entry.label && control("Move to a topic…", () => move(entry)),
    control("Hide", () => edit({ action: "hide", key: entry.key })),
  );
}

function refile(statement) {
  let { label } = statement;
  const current = keyOfSubject(statement.group) ?? NONE;
  const save = async (own, group) => {
    if (own === statement.label && group === current) return node.close();
    await edit({ action: "refile", statements: [statement.number], label: own, group });
    node.close();
    return offerAlike(statement.text, own, group);
  };
  const makeNew = async (named) => {
    if (label !== statement.label) await edit({ action: "refile", statements: [statement.number], label });
    node.close();
    return make({ first: { ...statement, label }, named });
  };
  const [list, labels] = [groupChooser(statement.text, (group) => save(label, group), makeNew), block("labels")];
  const draw = () => {
    const control = (own) =>
      act(LABELS[own], () => ((label = own), draw(), list.focus()), own, { "aria-pressed": `${own === label}` });
    refill(
      labels,
      Object.keys(LABELS).map(control),
      act("Remove it", () => save(null, NONE)),
    );
    list.show(label, label === statement.label ? current : NONE);
  };
  const node = dialog("What does it say?", [element("q", { dir: "auto" }, statement.text), labels, list.node]);
  draw();
}

async function correctReview({ place, row }) {
  const editor = reviewEditor(await get("review", { place }));
  const submit = async () => {
    await edit(editor.asEdit());
    const [first] = editor.changed();
    if (first) attempt(offerAlike)(first.text, first.label, first.group);
  };
  const node = dialog(
    `Row ${row}`,
    [note("Label what the model missed, and correct the rest."), editor.node, editorKeys()],
    { action: "Save as checked", submit, name: "large" },
  );
  editor.node.focus();
  node.addEventListener("keydown", (event) =>
    event.key === "Enter" && event.target === editor.node ? node.firstChild.requestSubmit() : editor.onKey(event),
  );
}

function showHidden() {
  const row = (entry) =>
    item(
      "",
      span("", isolated(entry.name), " ", element("small", {}, kindOf(entry.label))),
      act("Show", () => edit({ action: "hide", key: entry.key, is_hidden: false }).then(() => node.close())),
    );
  const node = dialog(
    "Hidden",
    [
      note("Their statements are in no count."),
      element("ul", { class: "projects" }, state.entries.filter((each) => each.isHidden).map(row)),
    ],
    { cancel: "Close" },
  );
}

const hooks = {
  toolbar() {
    const query = new URLSearchParams(location.hash.slice(1)).get("q")?.trim();
    const hidden = state.entries.filter((each) => each.isHidden).length;
    return [
      hidden > 0 && button("hidden", `Hidden (${hidden})`, showHidden),
      button(
        "make",
        query ? "Make a problem of this search" : "New problem or topic",
        attempt(() => make({ query })),
        { class: query && "primary" },
      ),
    ];
  },
  group: subjectControls,
  topic: subjectControls,
  statement: (statement, where) =>
    button(
      `change ${where} ${statement.review} ${statement.start}`,
      "Change",
      attempt(() => refile(statement)),
      { class: "inline" },
    ),
  review: (review) =>
    block(
      "actions",
      button(
        `correct ${review.place}`,
        "Add or correct statements",
        attempt(() => correctReview(review)),
      ),
    ),
};

const hint = block("hint");

/** How far the counts can be trusted, and what would improve them. */
function drawHint() {
  const { waiting, findsStatements, gaps, sampled, fewestSampled } = state;
  const checking = (text) => element("a", { href: screenAddress("check") }, text);
  const read = () => post("read").then(() => location.reload());
  if (waiting) refill(hint, `${counted(waiting, "review")} have not been read yet. `, act("Read them", read, "plain"));
  else if (gaps) refill(hint, gapsInWords(), checking("Check them"));
  else if (!findsStatements || sampled >= Math.min(ADVISED_SAMPLE, state.reviews)) refill(hint);
  else if (sampled < fewestSampled)
    refill(
      hint,
      "These counts are the model's, and may be too low or too high. ",
      checking("Check a random sample"),
      " to correct them.",
    );
  else
    refill(
      hint,
      `The shares are corrected from ${whole(sampled)} reviews. `,
      checking("Check more"),
      " to narrow their intervals.",
    );
}

function showReport({ reviews, findings }) {
  const root = block("");
  drawHint();
  refill(main, hint, root);
  report = reportPage.mount(root, { ...reviews, ...findings }, state.findsStatements ? hooks : {});
  leaveScreen = () => (report.unmount(), (report = null));
  catchUp = async () => {
    const answer = await get("page");
    if (report && answer.state.version.split(".")[0] === state.version.split(".")[0]) showVersion(answer);
    else if (report) location.reload();
  };
}
