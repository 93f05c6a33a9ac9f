// Dialogs that choose statements: for a new problem or topic, for a split, and for the ones like a corrected one.

const statementAt = (number) => reportPage.corpus().statement(number);
const keyOfSubject = (subject) =>
  subject && entriesOf(subject.label ?? null).find((each) => each.name === subject.name)?.key;
const whereIs = ({ label, group }) => (group ? `now in “${group.name}”` : `${label}, in no ${KINDS[label]}`);
const topicOptions = () => [[NONE, "No topic"], ...entriesOf(null).map((each) => [each.key, capital(each.name)])];

/** A list to tick. Its `show` takes [{ id, text, hint }], and how many of the first are ticked. */
function tickList(onchange) {
  const [node, ticked, count] = [block("tick-list"), new Set(), span("")];
  const recount = () => ((count.textContent = `${whole(ticked.size)} ticked`), onchange?.());
  const mark = (id, on) => (on ? ticked.add(id) : ticked.delete(id));
  /** Keeps the ticks. */
  const draw = (offers, empty = "Nothing like it was found.") => {
    const row = ({ id, text, hint }) =>
      item(
        "",
        tick(ticked.has(id), (on) => (mark(id, on), recount()), isolated(text), element("small", {}, hint)),
      );
    const all = (text, on) => act(text, () => (offers.forEach(({ id }) => mark(id, on)), draw(offers)), "plain");
    refill(
      node,
      offers.length
        ? [
            block("lead", count, span("", all("All", true), all("None", false))),
            block("scroll", paged(element("ul", {}), `offers ${Math.random()}`, offers, 60, row)),
          ]
        : paragraph("empty", empty),
    );
    recount();
  };
  const show = (offers, first, empty) => {
    ticked.clear();
    for (const { id } of offers.slice(0, first)) ticked.add(id);
    draw(offers, empty);
  };
  return { node, ticked, show, draw };
}

const offerOf = (number, hasHint = true) => ({
  id: number,
  text: statementAt(number).text,
  hint: hasHint && whereIs(statementAt(number)),
});

/** A topic takes whole groups, and the statements that are in none. */
function topicOffers(numbers) {
  const groups = new Set(numbers.map((number) => statementAt(number).group).filter(Boolean));
  const whole = [...groups].map((group) => ({
    id: `${keyOfSubject(group)}`,
    text: group.name,
    hint: `The whole ${group.kind}`,
  }));
  return [...whole, ...numbers.filter((number) => !statementAt(number).group).map((number) => offerOf(number))];
}

function commonestTopic(numbers) {
  const byTopic = Map.groupBy(numbers, (number) => statementAt(number).topic);
  return keyOfSubject([...byTopic].sort((a, b) => b[1].length - a[1].length)[0]?.[0]) ?? NONE;
}

function searched(query) {
  const matches = reportPage.corpus().matching(query);
  const { statements, patterns } = reportPage.corpus();
  return [...statements.review.keys()].filter(
    (number) => matches[statements.review[number]] && reportPage.hasAll(statementAt(number).text, patterns),
  );
}

/** From the page's search, from examples, from the statement `first`, or from a part of the group `within`. */
async function make({ query = "", within = null, first = null, named = query }) {
  const list = tickList(() => label && !hasTopic && (topic.value = commonestTopic([...list.ticked])));
  const found = query && searched(query);
  const ofLabel = (own) => found.filter((number) => !own || statementAt(number).label === own);
  let label =
    (within ?? first)?.label ??
    (query ? Object.keys(KINDS).sort((a, b) => ofLabel(b).length - ofLabel(a).length)[0] : "complaint");
  const name = element("input", { value: capital(named), maxlength: 120, required: "", autofocus: "" });
  const examples = element("textarea", { rows: 2, placeholder: "The code never arrives\nI get no text message" });
  examples.value = first?.text ?? "";
  let hasTopic = Boolean(within);
  const topic = choice(topicOptions(), within?.topic ?? NONE, () => (hasTopic = true));
  const topicField = field("Topic", topic);
  const lines = () => examples.value.split("\n").filter((line) => line.trim());
  function show(numbers, alike) {
    if (!label) return list.show(topicOffers(numbers), 0);
    if (first?.label === label)
      [numbers, alike] = [
        [...new Set([first.number, ...numbers])],
        new Set([first.number, ...numbers.slice(0, alike)]).size,
      ];
    return list.show(
      numbers.map((number) => offerOf(number, !within)),
      alike,
    );
  }

  async function find() {
    topicField.hidden = !label;
    const asked = lines().length || query || within ? lines() : [name.value].filter(Boolean);
    if (!asked.length && query) return show(ofLabel(label), Infinity);
    if (!asked.length && !within)
      return list.show([], 0, "Write a name or a few examples, and find the statements like them.");
    list.show([], 0, "Looking…");
    const {
      statements,
      alike,
      version = state.version,
    } = await (asked.length
      ? post("like", {}, { examples: asked, label, within: within?.key })
      : get("halves", { key: within.key }));
    if (version !== state.version) return catchUp().then(find);
    return show(statements, alike);
  }

  async function submit() {
    if (!list.node.querySelector("li")) return find().then(() => false);
    const [statements, groups] = ["number", "string"].map((type) =>
      [...list.ticked].filter((id) => typeof id === type).map(Number),
    );
    await edit({
      action: "make",
      name: name.value,
      label,
      topic: label ? Number(topic.value) : NONE,
      statements,
      groups,
      examples: lines(),
    });
    if (!within) reportPage.go({ q: null });
    return reportPage.open({ [kindOf(label)]: state.entries.at(-1).name, label: label ? null : "complaint" });
  }

  const kinds = [...Object.entries(KINDS), ["", "topic"]].map(([own, kind]) => [own, capital(kind)]);
  const kind =
    !within &&
    field(
      "Kind",
      choice(
        kinds,
        label,
        attempt((own) => ((label = own || null), find())),
      ),
    );
  dialog(
    within ? `Split “${within.name}”` : query ? `Make one from “${query}”` : "New problem or topic",
    [
      within && note("The ticked statements move to a new one. They start as a guess at its smaller part."),
      block("fields wide", field("Name", name), kind, topicField),
      block("examples", field("Examples, one on each line", examples), act("Find the ones like them", find)),
      list.node,
    ],
    { action: within ? "Split" : "Make it", submit, name: "large" },
  );
  await find();
}

function splitTopic(entry) {
  const [list, name] = [tickList(), element("input", { maxlength: 120, required: "", autofocus: "" })];
  const groups = state.entries.filter((each) => each.label && each.topic === entry.key);
  list.show(
    groups.map((each) => ({ id: each.key, text: each.name, hint: capital(KINDS[each.label]) })),
    0,
    "It holds no problem, strength or request.",
  );
  const submit = () => edit({ action: "make", name: name.value, label: null, groups: [...list.ticked] });
  dialog(`Split “${entry.name}”`, [field("Name of the new topic", name), list.node], {
    action: "Split",
    submit,
    name: "large",
  });
}

/** After a statement has gone to `label` and `group`, offers to send the ones like it there too. */
async function offerAlike(text, label, group) {
  const before = state.version;
  const { statements, alike, version } = await post("like", {}, { examples: [text] });
  if (version !== before || version !== state.version) return;
  const isThere = (each) => each.label === label && (keyOfSubject(each.group) ?? NONE) === group;
  const others = statements.slice(0, Math.min(alike, 200)).filter((number) => !isThere(statementAt(number)));
  if (!others.length) return;
  const review = () => {
    const list = tickList();
    list.show(
      others.map((number) => offerOf(number)),
      0,
    );
    const where = label ? `“${entryOf(group)?.name ?? `${LABELS[label]}, in no ${KINDS[label]}`}”` : null;
    const submit = () => {
      if (!list.ticked.size) throw new Error("Tick those that should change too.");
      return edit({ action: "refile", statements: [...list.ticked], label, group });
    };
    const title = where ? `Move these to ${where} too?` : "Remove these too?";
    dialog(title, [note("They are like ", element("q", { dir: "auto" }, text)), list.node], {
      action: where ? "Move the ticked" : "Remove the ticked",
      submit,
      name: "large",
    });
  };
  toast.lastChild?.before(act(`See ${whole(others.length)} like it`, review, "primary"));
}
