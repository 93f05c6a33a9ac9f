// From what a reader types to patterns. A word finds its other forms, and a phrase in quotation marks only itself.

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/u;
const IN_A_WORD = "[\\p{L}\\p{N}]";
const LONG_STEM = 5; // From this length a stem takes any ending, which serves other languages too.

const unaccented = (text) =>
  text
    .normalize("NFD")
    .replace(/(?<=[a-z])\p{M}+/giu, "")
    .normalize("NFC");

// Each plain letter with its accented forms, and the apostrophes.
const ALIKE = new Map([..."'’‘`´"].map((mark) => [mark, "'’‘`´"]));
for (const letter of indices(0x1f00 - 0xc0).map((code) => String.fromCodePoint(0xc0 + code))) {
  const plain = unaccented(letter);
  if (/^[a-z]$/.test(plain)) ALIKE.set(plain, (ALIKE.get(plain) ?? plain) + letter);
}

const escaped = (letter) => letter.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
const spelt = (word) => [...word].map((each) => (ALIKE.has(each) ? `[${ALIKE.get(each)}]` : escaped(each))).join("");

/** Without the ending of a plural or of a verb: "charging" gives "charg", "cared" "care", and "stopped" "stop". */
function stemOf(word) {
  const singular = word.replace(/(..)ie[sd]$/, "$1y").replace(/(s[sh]|ch|x)es$|(..[^sui])s$/, "$1$2");
  const verb = singular.match(/^(.*[aeiouy].*?)(?:(?<!e)ed|ing)$/)?.[1];
  if (!verb || verb.length < 2) return singular;
  if (/..([^aeioulsfz])\1$|.{4}ll$/.test(verb)) return verb.slice(0, -1);
  return /^[^aeiou]*[aeiou][^aeiouwxy]$|[cuv]$|[aeiou]s$/.test(verb) ? `${verb}e` : verb;
}

function formsOf(word) {
  const stem = stemOf(word);
  const bare = stem.replace(/(?<=[^aeiou])[aeoy]$|(?<=u)e$/, "");
  if (bare.length >= LONG_STEM) return `${spelt(bare)}\\p{L}*`;
  const forms = [word, stem, `${stem}s`];
  if (/[^e]e$/.test(stem)) forms.push(`${bare}ed`, `${bare}ing`);
  else if (/[^aeiou]y$/.test(stem)) forms.push(`${bare}ies`, `${bare}ied`, `${stem}ing`);
  else if (stem.length > 2 && !stem.endsWith("e")) {
    const verb = /^[^aeiou]*[aeiou][^aeiouwxy]$/.test(stem) ? stem + stem.at(-1) : stem;
    forms.push(`${verb}ed`, `${verb}ing`, ...(/([sxo]|[sc]h)$/.test(stem) ? [`${stem}es`] : []));
  }
  if (stem.length > 3) forms.push(`${stem}ly`, `${stem}ness`);
  return `(?:${[...new Set(forms)].map(spelt).join("|")})`;
}

/** One for each word or phrase. A review matches if it has them all. */
function patternsOf(query) {
  const terms = unaccented(query.toLowerCase()).matchAll(/["“”„«»]([^"“”„«»]*)["“”„«»]?|([^\s"“”„«»]+)/g);
  return [...terms].flatMap(([, phrase, typed]) => {
    const term = phrase?.trim() ?? (typed.replace(/^\p{P}+|\p{P}+$/gu, "") || typed);
    if (!term) return [];
    const isWord = !phrase && /^\p{L}+$/u.test(term) && !UNSPACED.test(term);
    const body = isWord ? formsOf(term) : term.split(/\s+/).map(spelt).join("[\\s\\p{P}]+");
    const isBounded = (letter) => /[\p{L}\p{N}]/u.test(letter) && !UNSPACED.test(letter);
    const edge = `(?=${IN_A_WORD})(?!${UNSPACED.source})`;
    const [before, after] = [isBounded(term[0]) && `(?<!${edge}.)`, isBounded(term.at(-1)) && `(?!${edge})`];
    // Finding the letters alone is far quicker than finding where words begin, and spares most texts the rest.
    return [{ quick: new RegExp(body, "iu"), exact: new RegExp(`${before || ""}${body}${after || ""}`, "giu") }];
  });
}

const hasAll = (text, patterns) => patterns.every(({ quick, exact }) => quick.test(text) && text.search(exact) >= 0);

/** Where the patterns match, as [start, end], in order and without overlaps. */
function matchesIn(text, patterns) {
  const found = patterns.flatMap(({ exact }) =>
    [...text.matchAll(exact)].map((it) => [it.index, it.index + it[0].length]),
  );
  let reached = 0;
  return found.sort((a, b) => a[0] - b[0] || b[1] - a[1]).filter(([start, end]) => start >= reached && (reached = end));
}

function highlighted(text, patterns) {
  let reached = 0;
  const parts = matchesIn(text, patterns).map(([start, end]) => [
    text.slice(reached, start),
    element("mark", {}, text.slice(start, (reached = end))),
  ]);
  return [parts, text.slice(reached)];
}
