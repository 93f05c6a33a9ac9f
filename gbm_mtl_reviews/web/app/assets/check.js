// Checking the random sample, one review after another.

const ADVISED_SAMPLE = 150;

const sampleGoal = () => Math.min(Math.max(ADVISED_SAMPLE, 50 * Math.ceil(state.drawn / 50)), state.reviews);
const gapsInWords = () =>
  `Your earlier checks are kept. They all count again once you have checked ${counted(state.gaps, "review")} of the later export. `;

async function showChecking() {
  const [progress, holder] = [block("tally"), block("")];
  let [editor, isSaving] = [null, false];

  async function next() {
    const review = await get("review");
    const { sampled, drawn, gaps, fewestSampled } = state;
    const goal = gaps ? drawn + gaps : sampleGoal();
    const standing = gaps
      ? gapsInWords()
      : sampled < fewestSampled
        ? `After ${fewestSampled - sampled} more, the report's shares are corrected.`
        : [
            element("a", { href: screenAddress() }, "The report's shares are now corrected."),
            review && " Each further one narrows their intervals.",
          ];
    refill(
      progress,
      span("", element("b", {}, whole(drawn)), ` of ${whole(goal)} checked`),
      meter(drawn, goal, "Reviews checked"),
      note(standing),
    );
    editor = review && reviewEditor(review);
    if (!review)
      return refill(
        holder,
        card("Every review is checked", note("The counts are now yours, and no longer the model's.")),
      );
    const done = act(["Confirm ", key("Enter")], confirm, "primary");
    refill(
      holder,
      element(
        "section",
        { "aria-label": "The review to check" },
        block("lead", note(isolated(review.source), `, row ${review.row}`), done),
        editor.node,
        editorKeys([key("U"), " undo"]),
      ),
    );
    return editor.node.focus({ preventScroll: true });
  }

  async function confirm() {
    if (isSaving || !editor) return;
    isSaving = true;
    try {
      setState((await post("edit", { with_findings: false }, { ...editor.asEdit(), is_sampled: true })).state);
      tell();
      await next();
      scrollTo(0, 0);
    } finally {
      isSaving = false;
    }
  }

  const listening = new AbortController();
  addEventListener(
    "keydown",
    attempt(async (event) => {
      if (event.defaultPrevented || document.querySelector("dialog[open]") || isTyping(event) || isSaving) return;
      if (event.key === "Enter" && !event.target.matches("a, button, summary")) await (event.repeat || confirm());
      else if (event.key === "u" && !event.ctrlKey && !event.metaKey) await travel("undo");
      else editor?.onKey(event);
    }),
    { signal: listening.signal },
  );
  leaveScreen = () => listening.abort();
  catchUp = () => get("state").then(setState).then(next);

  const about =
    "These reviews are drawn at random. Is each line's label right, and its problem? Correct what is not, and confirm.";
  refill(
    main,
    element(
      "main",
      { class: "sheet narrow" },
      element("h1", {}, "Check the counts"),
      paragraph("lede", about),
      progress,
      holder,
    ),
  );
  await next();
}
