// Counts under the reader's filters. A section has one entry for each mention in `review`, `bar`, `label`, `term` and
// `word`, in the order of the reviews. The last two index `phrases`, where 0 is none. `quoted` lists the mentions
// whose text the page holds, and `places` has six offsets for each: its passage, its term and its word.

function runningTotals(steps) {
  let total = 0;
  return Int32Array.from(steps, (step) => (total += step));
}

/** Tests whether a text has every word of the query, whole, in any case and with either apostrophe. */
function matcher(query) {
  const tests = query.split(/\s+/).map((word) => {
    const source = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/['’‘ʼ]/g, "['’‘ʼ]");
    const edge = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(word) ? "[]" : "[\\p{L}\\p{M}\\p{N}]";
    const [loose, strict] = [new RegExp(source, "i"), new RegExp(`(?<!${edge})${source}(?!${edge})`, "iu")];
    return (text) => loose.test(text) && strict.test(text); // The first is many times faster.
  });
  return Object.assign((text) => tests.every((test) => test(text)), { tests });
}

/** 1 for each review in the chosen groups and periods. */
function chosenReviews({ groups, periods }) {
  const chosen = new Uint8Array(report.rows.length).fill(1);
  const keep = (codes, low, high) => codes.forEach((code, review) => (chosen[review] &= low <= code && code <= high));
  groups.forEach((group, column) => group >= 0 && keep(report.groups[column], group, group));
  if (periods) keep(report.periods, ...periods);
  return chosen;
}

class Section {
  constructor(data, index) {
    Object.assign(this, data, { index, key: data.view === "topics" ? "topic" : `bar.${index}` });
    this.review = runningTotals(data.reviewSteps);
    for (const name of ["bar", "label", "term", "word"]) this[name] = Int32Array.from(data[name]);
    this.shownWord = this.word.slice();
    for (const mention of runningTotals(data.misfits)) this.shownWord[mention] = 0;
    const folded = new Map();
    const firstSpelling = this.phrases.map((phrase, place) => {
      if (!folded.has(phrase.toLowerCase())) folded.set(phrase.toLowerCase(), place);
      return folded.get(phrase.toLowerCase());
    });
    this.shownTerm = this.term.map((term) => firstSpelling[term]);
    this.isTopics = this.view === "topics";
    this.hasPhrases = this.isTopics || this.view === "phrases";
    const isPlain = this.labels.length === 1 && !this.tones[0];
    this.colours = this.labels.map((label, place) => (isPlain ? PLAIN : colourOf(label, this.tones[place])));
    this.labelOrder = indices(this.labels.length).sort((a, b) => this.tones[a] - this.tones[b]);
  }

  passage(quote) {
    return report.textOf.get(this.review[this.quoted[quote]]).slice(this.places[6 * quote], this.places[6 * quote + 1]);
  }

  /** 1 for each mention with the query in its sentence; or, where the page lacks some texts, in its own words. */
  found(query) {
    if (!query || (report.isSample && !this.hasPhrases)) return null;
    if (this.search?.query === query) return this.search.found;
    const [matches, found] = [matcher(query), new Uint8Array(this.bar.length)];
    if (report.isSample) {
      found.fill(1);
      for (const test of matches.tests) {
        const has = this.phrases.map(test);
        for (let at = 0; at < found.length; at++) found[at] &= has[this.term[at]] || has[this.word[at]];
      }
    } else this.quoted.forEach((mention, quote) => (found[mention] = matches(this.passage(quote))));
    this.search = { query, found };
    return found;
  }

  /** Sets `matching`, the mentions that pass the filters, and `chosen`, those of them on the chosen bar. */
  select(filter, reviews) {
    const { review, label, bar } = this;
    const [found, polarity] = [this.found(filter.query), this.isTopics ? filter.polarity : -1];
    const matching = new Int32Array(bar.length);
    let length = 0;
    for (let at = 0; at < bar.length; at++)
      if (reviews[review[at]] && (polarity < 0 || label[at] === polarity) && (!found || found[at]))
        matching[length++] = at;
    const chosenBar = (this.chosenBar = filter.bars[this.index]);
    this.reviews = reviews;
    this.matching = matching.subarray(0, length);
    this.chosen = chosenBar < 0 ? this.matching : this.matching.filter((mention) => bar[mention] === chosenBar);
  }

  /** By the key that `keyOf` gives a mention, from 0 and below `size`: reviews for topics, and otherwise mentions. */
  count(mentions, size, keyOf) {
    const [counts, last] = [new Int32Array(size), new Int32Array(size).fill(-1)];
    const { review, weight, isTopics } = this;
    for (let at = 0; at < mentions.length; at++) {
      const mention = mentions[at];
      const key = keyOf(mention);
      if (key < 0 || (isTopics && last[key] === review[mention])) continue;
      last[key] = review[mention];
      counts[key] += weight ? weight[mention] : 1;
    }
    return counts;
  }

  /** A function from a bar to its count for each label. */
  byBarAndLabel() {
    const { bar, label } = this;
    const labels = this.labels.length;
    const counts = this.count(this.matching, this.bars.length * labels, (at) => bar[at] * labels + label[at]);
    return (of) => [...counts.subarray(of * labels, (of + 1) * labels)];
  }

  /** For each of `size` keys, the `most` commonest [phrase, count] pairs of `column` among `mentions`. */
  commonest(mentions, column, most, size = 1, keyOf = () => 0) {
    const buckets = indices(size).map(() => []);
    for (let at = 0; at < mentions.length; at++)
      if (column[mentions[at]]) buckets[keyOf(mentions[at])]?.push(mentions[at]);
    const [counts, last] = [new Int32Array(this.phrases.length), new Int32Array(this.phrases.length)];
    return buckets.map((bucket) => {
      const seen = [];
      for (const mention of bucket) {
        const [phrase, review] = [column[mention], this.review[mention]];
        if (!counts[phrase]) seen.push(phrase);
        else if (this.isTopics && last[phrase] === review) continue;
        last[phrase] = review;
        counts[phrase]++;
      }
      const top = [];
      for (const phrase of seen) {
        if (top.length < most || counts[phrase] > top.at(-1)[1]) {
          top.push([this.phrases[phrase].toLowerCase(), counts[phrase]]);
          top.sort((a, b) => b[1] - a[1]).splice(most);
        }
        counts[phrase] = 0;
      }
      return top;
    });
  }

  /** By each review's code: the chosen reviews, or the units in them, such as words. */
  sizes(codes, size) {
    const sizes = new Float64Array(size);
    for (let review = 0; review < this.reviews.length; review++)
      if (this.reviews[review]) sizes[codes ? codes[review] : 0] += this.isTopics ? 1 : this.units[review];
    return sizes;
  }

  parts(byLabel) {
    return this.labelOrder
      .filter((label) => byLabel[label])
      .map((label) => ({
        amount: byLabel[label],
        colour: this.colours[label],
        title: `${whole(byLabel[label])} ${this.labels[label]}`,
      }));
  }

  describe(byLabel) {
    return (
      this.parts(byLabel)
        .map((part) => part.title)
        .join(", ") || "none"
    );
  }
}
