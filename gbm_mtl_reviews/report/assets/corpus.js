// The reviews and their statements. Every count on the page, and every list behind one, comes from here.

const KIND_OF_LABEL = { complaint: "problem", praise: "strength", request: "request" };

const lettersOf = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

class Corpus {
  /** `data` is what page_data.py makes. */
  constructor(data) {
    Object.assign(this, { data, figures: data.figures, reviews: data.reviews, statements: data.statements });
    this.size = data.reviews.text.length;
    this.noun = data.statements ? "review" : "text";
    this.entities = new Map(data.entities);
    [this.verdicts, this.noTopic] = [data.topics.length - 2, data.topics.length - 1];

    const groups = data.groups.map((group, place) => ({ ...group, place, kind: KIND_OF_LABEL[group.label] }));
    const topics = data.topics.map((name, place) => ({ name, place, kind: "topic" }));
    const byName = new Map([...groups, ...topics.slice(0, -2)].map((each) => [`${each.kind} ${each.name}`, each]));
    this.named = (kind, name) => byName.get(`${kind} ${name}`);
    const inRank = (kind, list) => list.map((figures) => Object.assign(this.named(kind, figures.name), { figures }));
    const listed = (kind) => {
      const ranked = inRank(kind, this.figures[`${kind}s`]);
      return [...ranked, ...groups.filter((group) => group.kind === kind && !group.figures)];
    };
    Object.assign(this, { groups, topics, ranked: {} });
    for (const kind of ["problem", "request", "strength", "topic"]) this.ranked[kind] = listed(kind);
  }

  decoded(text) {
    return this.entities.size ? text.replace(/&#?\w+;/g, (entity) => this.entities.get(entity) ?? entity) : text;
  }

  /** Slices a review by Python's offsets, which count an emoji once. */
  slicer(review) {
    if (this.lastSlicer?.review === review) return this.lastSlicer; // A long review is sliced many times in a row.
    const text = this.reviews.text[review];
    const letters = /[\ud800-\udfff]/.test(text) && [...text];
    const slice = (start, end) => (letters ? letters.slice(start, end).join("") : text.slice(start, end));
    return (this.lastSlicer = Object.assign(slice, { review, size: (letters || text).length }));
  }

  /** A part of a review on one line, without what is not the writer's own words. */
  plain(review, start = 0, end = Infinity) {
    const [slice, parts] = [this.slicer(review), []];
    for (const [first, last] of this.reviews.skipped[review]) {
      if (first >= end || last <= start) continue;
      parts.push(slice(start, first));
      start = last;
    }
    return this.decoded([...parts, slice(start, end)].join(" "))
      .replace(/\s+/g, " ")
      .trim();
  }

  statement(number) {
    const { review, place, start, end, label, group, topic } = this.statements;
    return {
      number,
      review: review[number],
      place: place[number],
      start: start[number],
      end: end[number],
      label: this.data.labels[label[number]],
      group: this.groups[group[number]] ?? null,
      topic: this.topics[topic[number]],
      text: this.plain(review[number], start[number], end[number]),
    };
  }

  statementsOf(review) {
    const [reviewOf, found] = [this.statements?.review ?? [], []];
    for (let at = reviewOf.indexOf(review); at >= 0 && reviewOf[at] === review; at++) found.push(this.statement(at));
    return found;
  }

  /**
   * The reviews that a filter keeps, as a mask, and those that it compares them with, if any. These pass the same
   * filter but for one thing: the group of the column `against`, or else the focus, or else the chosen groups.
   */
  scope({ query, groups, from, to, who, against }) {
    const [{ day, inFocus }, matches] = [this.reviews, this.matching(query)];
    const ofGroups = groups.map(
      (group, column) => group >= 0 && ((review) => this.reviews.groups[column][review] === group),
    );
    const ofSide = inFocus && who !== "all" && ((review) => Boolean(inFocus[review]) === (who !== "rest"));
    const ofDays =
      (from || to) && ((review) => day[review] && day[review] >= (from || "0") && day[review] <= (to || "9"));
    const tests = [...ofGroups, ofSide, ofDays, matches && ((review) => matches[review])].filter(Boolean);
    const parting = (ofGroups[against] ? [ofGroups[against]] : ofSide ? [ofSide] : ofGroups).filter(Boolean);
    const shared = tests.filter((test) => !parting.includes(test));
    const [inside, rest] = [new Uint8Array(this.size), new Uint8Array(this.size)];
    for (let review = 0; review < this.size; review++) {
      const passes = (test) => test(review);
      if (shared.every(passes)) (parting.every(passes) ? inside : rest)[review] = 1;
    }
    return { inside, rest: rest.includes(1) ? rest : null };
  }

  matching(query) {
    if (query !== this.query) {
      this.query = query;
      this.patterns = patternsOf(query);
      const { text, skipped } = this.reviews;
      const read = (review) => (skipped[review].length ? this.plain(review) : this.decoded(text[review]));
      this.matches = query ? Uint8Array.from(text, (_, review) => hasAll(read(review), this.patterns)) : null;
    }
    return this.matches;
  }

  /** The reviews of a mask that say each thing: tallies by `partOf` a review, or one of them all. */
  tallies(mask, partOf = null, parts = 1) {
    const [groups, topics] = [this.groups.length, this.topics.length];
    const width = groups + 3 * topics + 4;
    const [counts, last] = [new Int32Array(parts * width), new Int32Array(width).fill(-1)];
    const totals = indices(parts).map(() => ({ reviews: 0, ratings: [], complaints: 0, unfitted: 0, verdicts: 0 }));
    for (let review = 0; review < this.size; review++) {
      const total = mask[review] && totals[partOf ? partOf[review] : 0];
      if (!total) continue;
      total.reviews++;
      if ((this.reviews.rating?.[review] ?? null) !== null) total.ratings.push(this.reviews.rating[review]);
    }
    const { review: reviewOf = [], label, group, topic } = this.statements ?? {};
    for (let at = 0; at < reviewOf.length; at++) {
      const review = reviewOf[at];
      const part = partOf ? partOf[review] : 0;
      if (!mask[review] || part < 0) continue;
      const add = (slot) => last[slot] !== review && ((last[slot] = review), counts[part * width + slot]++);
      if (group[at] >= 0) add(group[at]);
      add(groups + 3 * topic[at] + label[at]);
      add(width - 4 + label[at]);
      if (label[at] !== 0) continue;
      totals[part].complaints++;
      if (group[at] >= 0) continue;
      totals[part][topic[at] === this.verdicts ? "verdicts" : "unfitted"]++;
      if (topic[at] !== this.verdicts) add(width - 1);
    }
    const labelled = (name) => this.data.labels.indexOf(name);
    return totals.map((total, part) => ({
      ...total,
      group: ({ place }) => counts[part * width + place],
      topic: ({ place }, name) => counts[part * width + groups + 3 * place + labelled(name)],
      with: (name) => counts[part * width + width - 4 + labelled(name)],
      withUnfitted: counts[part * width + width - 1],
    }));
  }

  /** The reviews of a mask that have a statement which `test` accepts, as [review, statements], most typical first. */
  members(mask, test) {
    if (!test) return indices(this.size).flatMap((review) => (mask[review] ? [[review, []]] : []));
    const [{ review, merit }, found] = [this.statements, new Map()];
    for (let at = 0; at < review.length; at++) {
      if (mask[review[at]] && test(at)) found.get(review[at])?.push(at) ?? found.set(review[at], [at]);
    }
    const ranked = [...found].map((member) => [largest(member[1].map((at) => merit[at])), member]);
    return ranked.sort((a, b) => b[0] - a[0]).map(([, member]) => member);
  }

  /** Up to `most` typical statements of a group, in different words. One that repeats its name comes last. */
  quotations(mask, { place, name }, most) {
    const [{ group, merit }, found] = [this.statements, new Map()];
    for (const [, numbers] of this.members(mask, (at) => group[at] === place).slice(0, 1000)) {
      if (found.size > most) break;
      const { text } = this.statement(numbers.reduce((best, at) => (merit[at] > merit[best] ? at : best)));
      const alone = text.replace(/^(and|but),? /, ""); // A clause is quoted without what joined it to its sentence.
      if (!found.has(lettersOf(alone))) found.set(lettersOf(alone), alone);
    }
    const isName = (text) => lettersOf(text) === lettersOf(name);
    return [...found.values()].sort((a, b) => isName(a) - isName(b)).slice(0, most);
  }
}
