// The report's own page, with the controls that shape it.

let report; // The mounted page.

const SUBJECT_KINDS = { problem: "complaint", strength: "praise", request: "request", topic: null };

/** Shows a newer version. An open panel follows its subject to a new name, and closes if it is gone. */
function showVersion(answer) {
  const view = new URLSearchParams(location.hash.slice(1));
  const kind = Object.keys(SUBJECT_KINDS).find((each) => view.has(each));
  const opened = kind && keyOfSubject({ name: view.get(kind), label: SUBJECT_KINDS[kind] });
  setState(answer.state);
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

function pick(title, options, change) {
  const list = chooser(title, (chosen) => edit(change(chosen)).then(() => node.close()));
  const node = dialog(title, list.node);
  list.fill(options);
  return list;
}

async function merge(entry) {
  const others = entriesOf(entry.label)
    .filter((each) => each.key !== entry.key && each.isShown)
    .sort((a, b) => a.name.localeCompare(b.name));
  const options = others.map((each) => ({ ...each, hint: capital(entryOf(each.topic)?.name ?? "") }));
  const list = pick(`Merge “${entry.name}” into…`, options, (into) => ({ action: "merge", key: entry.key, into }));
  if (!entry.label) return;
  const { groups } = await post("like", {}, { examples: [entry.name] });
  const rank = (each) => (groups.includes(each.key) ? groups.indexOf(each.key) : groups.length);
  list.fill(options.toSorted((a, b) => rank(a) - rank(b)));
}

function move(entry) {
  const options = topicOptions().map(([own, name]) => ({ key: own, name, hint: own === entry.topic ? "Now" : "" }));
  pick(`Move “${entry.name}” to…`, options, (topic) => ({ action: "move", key: entry.key, topic }));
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
    control("Merge into…", () => merge(entry)),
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
  const [list, labels] = [groupChooser(statement.text, (group) => save(label, group)), block("labels")];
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

function showReport({ reviews, findings }) {
  const [root, hint] = [block(""), block("hint")];
  const unchecked = state.findsStatements && state.sampled < state.fewestSampled;
  const words = state.waiting
    ? [
        `${counted(state.waiting, "review")} have not been read yet. `,
        act("Read them", () => post("read").then(() => location.reload()), "plain"),
      ]
    : unchecked && [
        "These counts are the model's, and may be too low or too high. ",
        element("a", { href: screenAddress("check") }, "Check a random sample"),
        " to correct them.",
      ];
  refill(hint, words);
  refill(main, hint, root);
  report = reportPage.mount(root, { ...reviews, ...findings }, state.findsStatements ? hooks : {});
  leaveScreen = () => (report.unmount(), (report = null));
  catchUp = async () => {
    const answer = await get("page");
    if (report && answer.state.version.split(".")[0] === state.version.split(".")[0]) showVersion(answer);
    else if (report) location.reload();
  };
}
