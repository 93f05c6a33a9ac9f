// Teaching the model, and choosing which model reads the project.

function lessonCard(lesson) {
  const points = (score) => (100 * score).toFixed(1).replace("-", "−");
  const bar = (title, score, name) =>
    block(
      "score",
      span("", title),
      block("track", element("span", { class: `fill ${name}`, style: { width: `${100 * score}%` } })),
      element("b", {}, points(score)),
    );
  const use = (folder) => post("use_model", {}, { folder }).then(() => location.assign(screenAddress()));
  const isInUse = lesson.folder === state.model;
  const title = isInUse
    ? "This taught model is in use"
    : lesson.isBetter
      ? "The taught model is better"
      : lesson.high < 0
        ? "The taught model is worse"
        : "The taught model is not clearly better";
  const advice = isInUse
    ? "Reviews that it learnt from no longer count towards the corrected shares. Check more to narrow them again."
    : lesson.isBetter
      ? "It will read all the reviews again. Your corrections and problems stay, and you can go back."
      : "So it is not offered, and nothing has changed. Check more reviews, and try again.";
  return card(
    title,
    note(
      `It learnt from ${counted(lesson.learnt_from, "review")}, and was tried on ${whole(lesson.held_out)} others that you checked. The score is F1, out of 100: how right and how complete the statements are.`,
    ),
    bar("Before", lesson.before, "plain"),
    bar("After", lesson.after, lesson.isBetter ? "praise" : "plain"),
    note(`The 95% interval of the gain is ${points(lesson.low)} to ${points(lesson.high)}.`),
    paragraph("lede", advice),
    lesson.isBetter &&
      block(
        "actions",
        isInUse
          ? act("Go back to the earlier model", () => use(lesson.over))
          : act("Use the taught model", () => use(lesson.folder), "primary"),
      ),
  );
}

async function showTeaching() {
  const holder = block("");
  const about =
    "The model can learn your trade's words from the reviews that you checked. A third of them are held out, to see whether it helped.";
  refill(
    main,
    element("main", { class: "sheet narrow" }, element("h1", {}, "Teach it"), paragraph("lede", about), holder),
  );

  async function draw(job) {
    if (job?.isRunning)
      job = await watch(holder, "This takes some minutes. You can go on working, or close the tab and come back.");
    setState(await get("state"));
    const { checked, wrong, fewestToTeach, canTeach, lessons } = state;
    const start = () => post("teach").then(() => draw({ isRunning: true }));
    const goOn = element("a", { href: screenAddress("check") }, "Go on checking");
    const mistakes = `The model had a label wrong in ${whole(wrong)} of the ${counted(checked, "review")} that you checked. `;
    const ready = canTeach
      ? card(
          "It has mistakes to learn from",
          note(mistakes, "Teaching takes some minutes."),
          block(
            "actions",
            act(lessons.length ? "Teach it again" : "Teach it", start, lessons.length ? null : "primary"),
          ),
        )
      : checked >= fewestToTeach
        ? card("There is little to teach it", note(mistakes, "That is too few to show that teaching helps. ", goOn))
        : card(
            `Check ${whole(fewestToTeach - checked)} more first`,
            meter(checked, fewestToTeach, "Reviews checked"),
            note(`It needs ${fewestToTeach} checked reviews, and has ${checked}. `, goOn),
          );
    const shown = lessons.filter((lesson) => lesson === lessons.at(-1) || lesson.folder === state.model).reverse();
    refill(
      holder,
      job?.kind === "teach" && job.error && element("p", { class: "notice failed", role: "alert" }, job.error),
      shown.map(lessonCard),
      ready,
    );
  }
  catchUp = () => get("state").then(setState);
  await draw(await get("job"));
}
