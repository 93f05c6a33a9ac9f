// The share of each period's reviews that say a thing. Bars start at zero and are never clipped.

/** Of the reviews in `mask`, and of those among them in `members`, how many each part has. */
function countsByPart(mask, members, partOf, parts) {
  const counts = indices(parts).map(() => ({ reviews: 0, count: 0 }));
  for (let review = 0; review < corpus.size; review++)
    if (mask[review] && partOf[review] >= 0) counts[partOf[review]].reviews++;
  for (const [review] of members) if (partOf[review] >= 0) counts[partOf[review]].count++;
  return counts;
}

/** `keys` open the panel of what `test` accepts. The filter's own days are drawn darker. */
function timeChart(key, filter, { test, keys, label }, side = "inside") {
  const { periods, unit } = corpus.figures.date ?? {};
  if (!periods || periods.length < 2) return null;
  const mask = corpus.scope({ ...filter, from: "", to: "" })[side] ?? [];
  const counts = countsByPart(mask, corpus.members(mask, test), corpus.reviews.period, periods.length);
  if (counts.filter(({ reviews }) => reviews).length < 2) return null;
  const height = ({ count, reviews }) => (test ? count / (reviews || 1) : count);
  const highest = largest(counts.map(height));
  const step = 10 ** Math.floor(Math.log10(highest || 1));
  const top = Math.min(test ? 1 : Infinity, (Math.ceil((2 * highest) / step - 1e-9) * step) / 2) || 1;
  const nameOf = (period) => (unit === "week" ? `${dayName(period.first)} to ${dayName(period.last)}` : period.name);
  const inWords = (period, { count, reviews }) =>
    `${nameOf(period)}: ` +
    (!reviews
      ? "no reviews"
      : test
        ? `${whole(count)} of ${counted(reviews, "review")}, ${percent(count, reviews)}`
        : counted(count, corpus.noun));

  const isThin = ({ reviews }) => test && reviews > 0 && reviews < corpus.data.few;
  const legend = [
    test ? `The share of each ${unit}'s reviews. ` : `By ${unit}. `,
    counts.some(isThin) && `A hollow bar rests on fewer than ${corpus.data.few} reviews. `,
    counts.some(({ reviews }) => !reviews) && `A hatched ${unit} has no reviews.`,
  ];
  const readout = paragraph("readout", "\u00a0");
  const bars = periods.map((period, place) => {
    const its = counts[place];
    const isOutside = (filter.from && period.last < filter.from) || (filter.to && period.first > filter.to);
    const show = () => (readout.textContent = inWords(period, its));
    const kind = `period ${its.reviews ? "" : "none"} ${isThin(its) ? "thin" : ""} ${isOutside ? "outside" : ""}`;
    const bar = its.reviews > 0 && element("span", { style: { height: `${(100 * height(its)) / top}%` } });
    return element("div", { class: kind, onpointerenter: show, onclick: show }, bar);
  });
  const between =
    periods.length < 7
      ? indices(periods.length).slice(1, -1)
      : [1, 2].map((third) => Math.round((third * (periods.length - 1)) / 3));
  const tick = (place, left) => element("span", { style: { left } }, periods[place].name);
  const ticks = [
    tick(0, 0),
    between.map((place) => tick(place, `${(100 * (place + 0.5)) / periods.length}%`)),
    tick(periods.length - 1, "auto"),
  ];
  const cellsOf = (period, place) => {
    const [{ count, reviews }, during] = [counts[place], `${period.first}/${period.last}`];
    return [
      nameOf(period),
      cell("", reviews ? link({ ...keys, during }, whole(count)) : "–"),
      test && cell("", whole(reviews)),
      test && cell("", reviews ? percent(count, reviews) : "no reviews"),
    ];
  };
  const headings = [capital(unit), capital(`${corpus.noun}s`), test && "Out of", test && "Share"];
  const description = periods.map((period, place) => inWords(period, counts[place])).join("; ");
  return block(
    `chart ${label ?? ""}`,
    readout,
    element(
      "div",
      { class: "plot", role: "img", "aria-label": description },
      block(
        "axis",
        [top, 0].map((value) => span("", test ? `${Number((100 * value).toPrecision(2))}%` : whole(value))),
      ),
      block("bars", bars),
      block("ticks", ticks),
    ),
    note(legend),
    fold(`${key} periods`, `The figures of each ${unit}`, () =>
      table(headings, `${key} period rows`, periods, 60, cellsOf),
    ),
  );
}
