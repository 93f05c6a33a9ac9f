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
  const keep = (codes, low, high) => {
    for (let review = 0; review < chosen.length; review++)
      if (codes[review] < low || codes[review] > high) chosen[review] = 0;
  };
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
    this.cell = this.bar.map((bar, at) => bar * this.labels.length + this.label[at]);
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
        const [has, { term, word }] = [Uint8Array.from(this.phrases.map(test)), this];
        for (let at = 0; at < found.length; at++) found[at] &= has[term[at]] | has[word[at]];
      }
    } else this.quoted.forEach((mention, quote) => (found[mention] = matches(this.passage(quote))));
    this.search = { query, found };
    return found;
  }

  /** Sets `matching`, the mentions that pass the filters, and `chosen`, those of them on the chosen bar. */
  select(filter, reviews) {
    const { review, label, bar } = this;
    const [found, polarity] = [this.found(filter.query), this.isTopics ? filter.polarity : -1];
    const chosenBar = filter.bars[this.index];
    const key = JSON.stringify({ ...filter, bars: this.isTopics ? null : filter.bars });
    this.memories ??= new Map();
    if (this.memories.size > 3) this.memories.delete([...this.memories.keys()][1]); // The first view is kept.
    if (!this.memories.has(key)) this.memories.set(key, new Map());
    this.memory = this.memories.get(key);
    const [matching, chosen] = (this.buffers ??= [new Int32Array(bar.length), new Int32Array(bar.length)]);
    let [matches, choices] = [0, 0];
    for (let at = 0; at < bar.length; at++) {
      if (!reviews[review[at]] || (polarity >= 0 && label[at] !== polarity) || (found && !found[at])) continue;
      matching[matches++] = at;
      if (chosenBar < 0 || bar[at] === chosenBar) chosen[choices++] = at;
    }
    Object.assign(this, {
      reviews,
      chosenBar,
      matching: matching.subarray(0, matches),
      chosen: chosen.subarray(0, choices),
    });
  }

  /**
   * Counts `mentions` by their entry in `keys`, which is below `size`: reviews for topics, and otherwise mentions. With
   * `codes`, such as each review's group, the counts of code c start at c * size. These loops run over a million
   * mentions at each click, so they call no function.
   */
  count(mentions, keys, size, codes = null, codeCount = 1) {
    const [counts, last] = [new Int32Array(size * codeCount), new Int32Array(size).fill(-1)];
    const { review, weight, isTopics } = this;
    for (let at = 0; at < mentions.length; at++) {
      const mention = mentions[at];
      const key = keys ? keys[mention] : 0;
      const of = review[mention];
      if (isTopics && last[key] === of) continue;
      last[key] = of;
      const code = codes ? codes[of] : 0;
      if (code >= 0) counts[code * size + key] += weight ? weight[mention] : 1;
    }
    return counts;
  }

  /** What `compute` gives for `matching`, which stays as it is while a reader goes from topic to topic. */
  remembered(name, compute) {
    if (!this.memory.has(name)) this.memory.set(name, compute());
    return this.memory.get(name);
  }

  /** A function from a bar, and a code if there are `codes`, to its count for each label. */
  byBarAndLabel(codes = null, codeCount = 1) {
    const [labels, bars] = [this.labels.length, this.bars.length];
    const counts = this.remembered(codes, () => this.count(this.matching, this.cell, bars * labels, codes, codeCount));
    return (bar, code = 0) => [...counts.subarray((code * bars + bar) * labels, (code * bars + bar + 1) * labels)];
  }

  /** A function from a key to the `most` commonest [phrase, count] pairs of `column` among its `mentions`. */
  commonest(mentions, column, most, keys = null, size = 1) {
    const starts = new Int32Array(size + 1);
    for (let at = 0; at < mentions.length; at++) starts[(keys ? keys[mentions[at]] : 0) + 1]++;
    for (let key = 0; key < size; key++) starts[key + 1] += starts[key];
    const [phrases, reviews, next] = [new Int32Array(mentions.length), new Int32Array(mentions.length), starts.slice()];
    const { review, isTopics } = this;
    for (let at = 0; at < mentions.length; at++) {
      const place = next[keys ? keys[mentions[at]] : 0]++;
      phrases[place] = column[mentions[at]];
      reviews[place] = review[mentions[at]];
    }
    const [counts, last] = [new Int32Array(this.phrases.length), new Int32Array(this.phrases.length)];
    return (key = 0) => {
      const [first, end, top] = [starts[key], starts[key + 1], []];
      for (let at = first; at < end; at++) {
        const phrase = phrases[at];
        if (!phrase || (isTopics && counts[phrase] && last[phrase] === reviews[at])) continue;
        last[phrase] = reviews[at];
        counts[phrase]++;
      }
      for (let at = first, least = 0; at < end; at++) {
        const phrase = phrases[at];
        if (counts[phrase] > least) {
          top.push([this.phrases[phrase].toLowerCase(), counts[phrase]]);
          top.sort((a, b) => b[1] - a[1]).splice(most);
          if (top.length === most) least = top[most - 1][1];
        }
        counts[phrase] = 0;
      }
      return top;
    };
  }

  /** By each review's code: the chosen reviews, or the units in them, such as words. */
  sizes(codes, size) {
    const [sizes, { reviews, units, isTopics }] = [new Float64Array(size), this];
    for (let review = 0; review < reviews.length; review++) {
      const code = codes ? codes[review] : 0;
      if (reviews[review] && code >= 0) sizes[code] += isTopics ? 1 : units[review];
    }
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
