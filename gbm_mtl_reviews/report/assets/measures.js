// Ratings, costs and trends in words.

const TRENDS = { rising: "↑ Rising", falling: "↓ Falling", steady: "Steady", unclear: "Cannot tell" };
const ALERTS = { spike: "↑ Spike", new: "↑ New" };

const mean = (numbers) => numbers.reduce((total, number) => total + number, 0) / numbers.length;
const isYesOrNo = () => corpus.figures.rating.kind === "yes_no";

function ratingNoun() {
  const { kind, column } = corpus.figures.rating;
  return { nps: "Net Promoter Score", yes_no: `yes to “${column}”` }[kind] ?? "mean rating";
}

function ratingOf({ ratings }) {
  if (!ratings.length) return "–";
  if (corpus.figures.rating.kind === "nps") return signed(mean(ratings.map((it) => 100 * ((it >= 9) - (it < 7)))), 0);
  return isYesOrNo() ? percent(mean(ratings)) : fixed(mean(ratings), 2);
}

const costNumber = (points) => (isYesOrNo() ? fixed(100 * points, 0) : fixed(points, 2));
const costRange = ({ low, high }) => `${costNumber(low)} to ${costNumber(high)}`;
const costUnit = () => (isYesOrNo() ? "percentage points of yes" : "rating points");
const gapRange = ({ low, high }) => `${signed(100 * low, 1)} to ${signed(100 * high, 1)} points`;
const measure = (name, figure, below) =>
  span(`measure ${name}`, element("b", {}, figure), below && element("small", {}, below));

function costMeasure({ rating_cost: cost }) {
  if (!cost) return measure("faint", "Cannot tell");
  if (cost.low > 0) return measure("", `${costNumber(cost.estimate)} points`, costRange(cost));
  return measure("faint", cost.high < 0 ? "None" : "Not clear", costRange(cost));
}

function alertOf({ kind, name }) {
  return corpus.figures.alerts.find((each) =>
    kind === "topic" ? !each.problem && each.topic === name : each.problem === name,
  );
}

function trendMeasure(subject) {
  const [alert, { trend, change }] = [alertOf(subject), subject.figures];
  if (alert) return measure("worse", ALERTS[alert.kind], `${percent(alert.usual)} → ${percent(alert.share)}`);
  if (trend !== change.trend) return measure("worse", ALERTS.spike, "in a problem");
  const shares = change.difference && `${percent(change.earlier)} → ${percent(change.later)}`;
  return measure({ rising: "worse", falling: "better", unclear: "faint" }[trend] ?? "", TRENDS[trend], shares);
}

function costInWords({ rating_cost: cost }) {
  if (!cost) return "The data cannot tell what it costs.";
  const range = `95% interval: ${costRange(cost)}`;
  if (cost.low <= 0) return `No cost is clear: ${costNumber(cost.estimate)} ${costUnit()} (${range}).`;
  return `It costs ${costNumber(cost.estimate)} ${costUnit()} (${range}), beside a review that is otherwise alike.`;
}

const alertInWords = (alert) =>
  `(${percent(alert.share)}) in ${alert.period_name}, against ${percent(alert.usual)} before. ` +
  `Change: ${gapRange(alert.difference)}.`;

const halvesInWords = ({ earlier, later, difference }) =>
  `${percent(earlier)} of the earlier half of the reviews, and ${percent(later)} of the later. ` +
  `Change: ${gapRange(difference)}.`;

function trendInWords(subject) {
  const [alert, { trend, change }] = [alertOf(subject), subject.figures];
  if (alert)
    return `${ALERTS[alert.kind]}: ${whole(alert.complaints)} of ${counted(alert.reviews, "review")} ${alertInWords(alert)}`;
  if (trend !== change.trend) return `${ALERTS.spike}: one of its problems jumped in the latest period.`;
  if (!change.difference) return "There is too little data to tell whether it is changing.";
  return `${change.trend === "unclear" ? "Cannot tell whether it is changing" : TRENDS[change.trend]}: ${halvesInWords(change)}`;
}
