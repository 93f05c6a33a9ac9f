// A whole review, in pieces that she labels with the keyboard or the mouse.

const LABEL_KEYS = { c: "complaint", p: "praise", r: "request", n: null };

/** Lists the groups of a label, those like `text` first. `makeNew` takes a name that none of them has. */
function groupChooser(text, choose, makeNew) {
  const asNew = (typed) => makeNew && { name: `New ${KINDS[label]} “${typed}”…`, choose: () => makeNew(typed) };
  const list = chooser("Where it belongs", choose, asNew);
  let [label, current, likely] = [null, NONE, []];
  const fill = (chosen) => {
    const rank = (each) =>
      each.key === current ? -1 : likely.includes(each.key) ? likely.indexOf(each.key) : likely.length;
    const hint = (each) =>
      each.key === current ? "Now" : each.isShown ? capital(entryOf(each.topic)?.name ?? "") : "Hidden";
    const groups = entriesOf(label).sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
    list.fill(
      [{ key: NONE, name: `No named ${KINDS[label]}` }, ...groups.map((each) => ({ ...each, hint: hint(each) }))],
      chosen,
    );
  };
  post("like", {}, { examples: [text] }).then(
    ({ groups }) => ((likely = groups), fill()),
    () => {},
  ); // The list works without its order.
  return { ...list, show: (own, now) => (([label, current] = [own, now]), fill(now)) };
}

function reviewEditor(review) {
  const letters = [...review.text];
  const textOf = ({ start, end }) => letters.slice(start, end).join("");
  const pieces = review.pieces.map((piece) => ({ ...piece, was: { ...piece } }));
  const node = element("ol", { class: "pieces", tabindex: 0, "aria-label": "The review" });
  let at = 0;

  function chooseGroup(piece) {
    if (!piece?.label) return tell("Label the line first, with C, P or R.");
    if (!entriesOf(piece.label).length) return null;
    const list = groupChooser(textOf(piece), (group) => {
      Object.assign(piece, {
        group,
        topic: group === piece.was.group || piece.was.group === NONE ? piece.was.topic : NONE,
      });
      open.close();
      draw();
    });
    const open = dialog(`Which ${KINDS[piece.label]}?`, [element("q", { dir: "auto" }, textOf(piece)), list.node]);
    list.show(piece.label, piece.group);
    return open.addEventListener("close", () => node.focus({ preventScroll: true }));
  }

  function relabel(label) {
    cutAtSelection();
    const piece = pieces[at];
    if (!piece || piece.label === label) return draw();
    Object.assign(piece, { label, group: label === piece.was.label ? piece.was.group : NONE });
    draw();
    return label !== piece.was.label && chooseGroup(piece);
  }

  /** Selected words become a piece of their own. */
  function cutAtSelection() {
    const range = getSelection().rangeCount ? getSelection().getRangeAt(0) : null;
    const place = [...node.querySelectorAll(".words")].findIndex(
      (words) => words.firstChild === range?.startContainer && words.firstChild === range.endContainer,
    );
    if (place < 0 || range.collapsed) return;
    const [piece, { data }] = [pieces[place], range.startContainer];
    const cuts = [0, range.startOffset, range.endOffset, data.length].map(
      (offset) => piece.start + [...data.slice(0, offset)].length,
    );
    const parts = [0, 1, 2].map((part) => {
      const words = letters.slice(cuts[part], cuts[part + 1]).join("");
      const start = cuts[part] + words.match(/^[\s,;:.!?]*/)[0].length;
      return /[\p{L}\p{N}]/u.test(words) && { ...piece, start, end: cuts[part + 1] - words.match(/\s*$/)[0].length };
    });
    if (!parts[1]) return;
    pieces.splice(place, 1, ...parts.filter(Boolean));
    at = pieces.indexOf(parts[1]);
  }

  function draw() {
    const row = (piece, place) => {
      const heading = review.fields.find(
        ([, start, end]) => start <= piece.start && piece.start < end && !(pieces[place - 1]?.start >= start),
      );
      const control = (text, work, attributes) =>
        act(text, () => ((at = place), work()), null, {
          tabindex: -1,
          onmousedown: (event) => event.preventDefault(),
          ...attributes,
        });
      const labels = Object.values(LABEL_KEYS).map((label) =>
        control(LABELS[label] ?? "None", () => relabel(label), {
          class: label ?? "none",
          "aria-pressed": `${piece.label === label}`,
        }),
      );
      const name = entryOf(piece.group)?.name ?? `No named ${KINDS[piece.label]}`;
      const onclick = () => {
        at = place;
        [...node.children].forEach((each, own) => each.setAttribute("aria-current", own === at));
      };
      return element(
        "li",
        { class: piece.label, "aria-current": `${place === at}`, onclick },
        block(
          "",
          heading && element("small", { class: "field" }, heading[0]),
          element("p", { class: "words", dir: "auto" }, textOf(piece)),
          piece.label &&
            control(isolated(name), () => (draw(), chooseGroup(piece)), {
              class: `group ${piece.group === NONE ? "none" : ""}`,
            }),
        ),
        block("labels", labels),
      );
    };
    refill(node, pieces.map(row), !pieces.length && item("", element("p", { dir: "auto" }, review.text)));
  }

  function onKey(event) {
    const name = event.key.toLowerCase();
    const step = { arrowdown: 1, j: 1, arrowup: -1, k: -1 }[name];
    if (event.ctrlKey || event.metaKey || event.altKey || !(step || name === "m" || Object.hasOwn(LABEL_KEYS, name)))
      return;
    event.preventDefault();
    if (name === "m") chooseGroup(pieces[at]);
    else if (!step) relabel(LABEL_KEYS[name]);
    else {
      at = Math.max(0, Math.min(at + step, pieces.length - 1));
      draw();
      node.children[at].scrollIntoView({ block: "nearest" });
    }
  }

  draw();
  const statements = () => pieces.filter((piece) => piece.label).map(({ was, ...said }) => said);
  const changed = () =>
    pieces.filter(({ label, was }) => label && label !== was.label).map((piece) => ({ ...piece, text: textOf(piece) }));
  return { node, onKey, changed, asEdit: () => ({ action: "check", review: review.id, statements: statements() }) };
}

const editorKeys = (...more) =>
  paragraph(
    "keys",
    [
      [key("↑"), key("↓"), " choose"],
      ...Object.entries(LABEL_KEYS).map(([name, label]) => [key(name.toUpperCase()), ` ${label ?? "none"}`]),
      [key("M"), " move to another problem"],
      ...more,
      "To label part of a line, select its words first.",
    ].map((words) => span("", words)),
  );
