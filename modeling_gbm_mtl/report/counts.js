// A section's data and what the reader has chosen in it.
//   counts:   [group, label, slice, count]
//   related:  [group, label, slice, word, count]
//   passages: [text, row, slice, marks, value in the column]
//   a mark:   [group, label, start, end, then the offsets of its related spans]

const PLAIN = "#66729b"; // Not the blue, which means praise.
// Blue against orange, and colours after Okabe and Ito: both hold for colour-blind readers.
const TONE_COLOURS = ["#9a3f00", "#e07b28", null, "#2b7bba", "#124873"];
const GREYS = ["#b4bcc6", "#6f7a87", "#d9dee4"];
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#3b3b58"];

const searchable = (text) => text.toLowerCase().replace(/\s+/g, " ");
const increase = (map, key, amount) => map.set(key, (map.get(key) ?? 0) + amount);

class Section {
  constructor(data, filter) {
    Object.assign(this, data);
    this.filter = filter; // {query, slice}, shared by all sections.
    this.ofPhrases = ["diverging", "stacked", "lists"].includes(this.view);
    this.names = this.groups.map((names) => searchable(names.join("|")));
    this.relatedByGroup = this.groups.map(() => []);
    for (const row of this.related) this.relatedByGroup[row[0]].push(row);
    this.orderLabels();
    this.reset();
  }

  reset() {
    this.chosen = null; // {group, label}; the label is null for all of them.
    this.barPages = this.passagePages = 1;
  }

  orderLabels() {
    const totals = this.labels.map(() => 0);
    for (const [, label, , count] of this.counts) totals[label] += count;
    const isPolar = this.tones.some((tone) => tone < 0) && this.tones.some((tone) => tone > 0);
    const areMany = this.labels.length > COLOURS.length;
    this.order = [...this.labels.keys()];
    if (isPolar) this.order.sort((a, b) => this.tones[a] - this.tones[b]);
    else if (areMany) this.order.sort((a, b) => totals[b] - totals[a]);
    this.colours = [];
    let greys = 0;
    for (const [place, label] of this.order.entries()) {
      if (this.view === "lists" || this.labels.length === 1) this.colours[label] = PLAIN;
      else if (isPolar) this.colours[label] = TONE_COLOURS[this.tones[label] + 2] ?? GREYS[greys++ % GREYS.length];
      else this.colours[label] = COLOURS[place] ?? GREYS[0];
    }
  }

  inSlice(slice) {
    return this.filter.slice === null || this.filter.slice === slice;
  }

  sliceSum(bySlice) {
    return sum(bySlice.filter((_, slice) => this.inSlice(slice)));
  }

  isChosen(group, label) {
    return !this.chosen || (this.chosen.group === group && (this.chosen.label ?? label) === label);
  }

  isFound(group) {
    return this.names[group].includes(this.filter.query);
  }

  /** For each group in the slice: {group, total, byLabel}. */
  tallies() {
    const tallies = new Map();
    for (const [group, label, slice, count] of this.counts) {
      if (!this.inSlice(slice)) continue;
      if (!tallies.has(group)) tallies.set(group, { group, total: 0, byLabel: new Map() });
      tallies.get(group).total += count;
      increase(tallies.get(group).byLabel, label, count);
    }
    return tallies;
  }

  /** For each slice, the counts by label: of the chosen bar, or of all bars. */
  bySlice({ chosenOnly }) {
    const slices = this.units.map(() => new Map());
    for (const [group, label, slice, count] of this.counts) {
      if (!chosenOnly || this.isChosen(group, label)) increase(slices[slice], label, count);
    }
    return slices;
  }

  byLabel(options) {
    const totals = new Map();
    this.bySlice(options).forEach((counts, slice) => {
      if (this.inSlice(slice)) counts.forEach((count, label) => increase(totals, label, count));
    });
    return totals;
  }

  /** The [word, count] pairs related to a group, commonest first. */
  wordsOf(group, hasLabel) {
    const totals = new Map();
    for (const [, label, slice, word, count] of this.relatedByGroup[group]) {
      if (this.inSlice(slice) && hasLabel(label)) increase(totals, this.words[word], count);
    }
    return [...totals].sort((a, b) => b[1] - a[1]);
  }

  parts(byLabel, hasLabel = () => true) {
    const labels = this.order.filter((label) => byLabel.has(label) && hasLabel(label));
    return labels.map((label) => {
      const amount = byLabel.get(label);
      return { amount, colour: this.colours[label], title: `${whole(amount)} ${this.labels[label]}` };
    });
  }

  describe(byLabel) {
    return (
      this.parts(byLabel)
        .map((part) => part.title)
        .join(", ") || "none"
    );
  }

  mean(hasSlice) {
    const kept = (_, slice) => hasSlice(slice);
    return sum(this.meanShares.filter(kept)) * (sum(this.units) / sum(this.units.filter(kept)));
  }
}
