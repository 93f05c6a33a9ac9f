// What a checked random sample says of the counts.

const shareRange = ({ low, high }) => `${percent(low)} to ${percent(high)}`;
const shareMeasure = (share) =>
  share ? measure("", percent(share.estimate), shareRange(share)) : measure("faint", "Cannot tell");

function correctedOf(subject, label = subject.label) {
  const listed = corpus.figures.checks?.[subject.kind === "topic" ? "topics" : "groups"];
  return listed?.find((each) => each.name === subject.name && each.label === label);
}

const correctedMeasure = (subject) => shareMeasure(correctedOf(subject)?.share);

function correctedInWords(subject, label) {
  const { share, checked } = correctedOf(subject, label) ?? {};
  const words =
    share &&
    `${percent(share.estimate)} of reviews (95% interval: ${shareRange(share)}), from ${whole(checked)} that were checked.`;
  return words && paragraph("estimate", `Corrected for the model's mistakes: ${words}`);
}

function checksSection({ filter }) {
  const { checks } = corpus.figures;
  if (!checks || filter.narrows) return null;
  const names = { complaint: "A complaint", praise: "Praise", request: "A request", problem: "The right problem" };
  const cellsOf = ([name, { precision, recall }]) => {
    const { counted: share, share: corrected } = checks.labels.find((each) => each.label === name) ?? {};
    const shares = [cell("", corrected && percent(share)), cell("", corrected && shareMeasure(corrected))];
    return [names[name], ...shares, cell("", shareMeasure(precision)), cell("", shareMeasure(recall))];
  };
  const headings = ["Reviews with", "As counted", "Corrected", "Of those it finds, right", "Of those there are, found"];
  return section(
    "checks",
    "How far to trust the counts",
    note(
      `A person checked ${counted(checks.reviews, "review")} that were drawn at random. They show how precise and how complete the `,
      "model is here. A corrected share allows for its mistakes in the other reviews. Ranges are 95% intervals.",
    ),
    table(headings, "checks", Object.entries(checks.accuracy), 4, cellsOf),
  );
}
