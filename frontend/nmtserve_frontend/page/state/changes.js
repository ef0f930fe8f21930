// What differs between two versions of a text.

const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });

// The range of `before` that was replaced, and the length of what replaced it. Where that is ambiguous, as when a word is
// typed before its twin, the caret decides. It works on arrays too.
export function changeBetween(before, after, caret = after.length) {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  const widenTail = (most) => {
    while (tail < most && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;
  };
  widenTail(Math.min(shorter, after.length - caret));
  while (head < shorter - tail && before[head] === after[head]) head++;
  widenTail(shorter - head);
  return { start: head, end: before.length - tail, length: after.length - tail - head };
}

// `other` in runs that are "same" or "added", with a "removed" one where words of `text` have no replacement.
export function wordDifferences(text, other) {
  const [ours, theirs] = [text, other].map((each) => Array.from(WORDS.segment(each), ({ segment }) => segment));
  const shared = Array.from({ length: ours.length + 1 }, () => new Uint32Array(theirs.length + 1));
  for (let i = ours.length - 1; i >= 0; i--) {
    for (let j = theirs.length - 1; j >= 0; j--) {
      const kept = ours[i] === theirs[j] ? shared[i + 1][j + 1] + ours[i].length : 0;
      shared[i][j] = Math.max(kept, shared[i + 1][j], shared[i][j + 1]);
    }
  }
  const runs = [];
  const add = (kind, word) =>
    runs.at(-1)?.kind === kind ? (runs.at(-1).text += word) : runs.push({ kind, text: word });
  for (let [i, j] = [0, 0]; i < ours.length || j < theirs.length;) {
    if (ours[i] === theirs[j]) {
      add("same", ours[i]);
      [i, j] = [i + 1, j + 1];
    } else if (j === theirs.length || shared[i + 1]?.[j] >= shared[i][j + 1]) add("removed", ours[i++]);
    else add("added", theirs[j++]);
  }
  return runs.filter(({ kind }, index) => kind !== "removed" || runs[index + 1]?.kind !== "added");
}
