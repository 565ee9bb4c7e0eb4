import { literal } from "../schema/wording.ts";

/** Words that tell a model nothing, and verbs that only repeat a name's "get". */
const filler = new Set(
  `a an the this that of for to in on from by with and or as it its is are all any one new existing specific given
  tool use used get retrieve fetch return`
    .split(/\s+/)
    .map(stem),
);

const minWords = 3;

/** It is slow to make, and most processes never need it. */
let segmenter: Intl.Segmenter | undefined;

/** Says what is weak about each description that is, by the tool's name. */
export function weakDescriptions(tools: readonly { name: string; description: string }[]): Map<string, string> {
  const firstWith = new Map<string, string>();
  const weak = new Map<string, string>();
  for (const { name, description } of tools) {
    const words = wordsOf(description);
    const known = new Set(wordsOf(name));
    const repeatsName = words.every((word) => known.has(word) || filler.has(word));
    const twin = firstWith.get(description.trim());
    if (repeatsName || words.length < minWords) {
      const lack = words.length === 0 ? "is empty" : "says little more than the name";
      weak.set(name, `description ${lack}; say what the tool does, when to use it and what it returns`);
    } else if (twin) {
      weak.set(name, `description is the same as that of ${literal(twin)}; say when to use which`);
    } else {
      firstWith.set(description.trim(), name);
    }
  }
  return weak;
}

/** The segmenter finds the words of languages that are written without spaces. */
function wordsOf(text: string): string[] {
  segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  const spaced = text.slice(0, 2000).replace(/_|(?<=[a-z])(?=[A-Z])/g, " ");
  return [...segmenter.segment(spaced)].filter(({ isWordLike }) => isWordLike).map(({ segment }) => stem(segment));
}

/** Enough to make "policies" meet "policy", and "creates" meet "create". */
function stem(word: string): string {
  return word.toLowerCase().replace(/(?<=...)(ies|es|s|e|y)$/, "");
}
