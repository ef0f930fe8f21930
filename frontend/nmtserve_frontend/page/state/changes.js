// Finds what differs between two versions of a text.

/**
 * The replacement of one range of a text.
 *
 * @typedef {object} Change
 * @property {number} start
 * @property {number} end - The end of the replaced range in the old text, excluded.
 * @property {number} newLength - The length of what replaced it.
 */

const WORD_SEGMENTER = new Intl.Segmenter(undefined, { granularity: "word" });

/**
 * Return the one change that turns `before` into `after`, which are strings or arrays.
 *
 * Where that is ambiguous, as when a word is typed before its twin, the change ends at the caret.
 *
 * @returns {Change}
 */
export function changeBetween(before, after, caret = after.length) {
  const shorterLength = Math.min(before.length, after.length);
  let prefixLength = 0;
  let suffixLength = 0;

  function growSuffix(limit) {
    while (suffixLength < limit && before.at(-1 - suffixLength) === after.at(-1 - suffixLength)) suffixLength++;
  }

  function growPrefix(limit) {
    while (prefixLength < limit && before[prefixLength] === after[prefixLength]) prefixLength++;
  }

  growSuffix(Math.min(shorterLength, after.length - caret));
  growPrefix(shorterLength - suffixLength);
  growSuffix(shorterLength - prefixLength);
  return {
    start: prefixLength,
    end: before.length - suffixLength,
    newLength: after.length - suffixLength - prefixLength,
  };
}

/** Return where the change ends in the new text. */
export function newEndOf(change) {
  return change.start + change.newLength;
}

/** Return how far the change shifts the text after it. */
export function shiftOf(change) {
  return newEndOf(change) - change.end;
}

/**
 * Return `newText` in runs of words that are the "same" as in `oldText`, or "added".
 *
 * A "removed" run stands where words of `oldText` have no replacement.
 *
 * @returns {{kind: "same" | "added" | "removed", text: string}[]}
 */
export function wordDifferences(oldText, newText) {
  const runs = [];
  for (const { kind, text } of diffWords(wordsOf(oldText), wordsOf(newText))) {
    const lastRun = runs.at(-1);
    if (lastRun?.kind === kind) {
      lastRun.text += text;
    } else {
      runs.push({ kind, text });
    }
  }

  const isReplaced = (run, index) => run.kind === "removed" && runs[index + 1]?.kind === "added";
  return runs.filter((run, index) => !isReplaced(run, index));
}

/** Return the words of a text, and what lies between them. */
function wordsOf(text) {
  return Array.from(WORD_SEGMENTER.segment(text), ({ segment }) => segment);
}

/** Yield the words of both lists in order, each as "same", "removed" or "added". */
function* diffWords(oldWords, newWords) {
  const common = commonLengths(oldWords, newWords);
  let oldIndex = 0;
  let newIndex = 0;
  while (oldIndex < oldWords.length && newIndex < newWords.length) {
    if (oldWords[oldIndex] === newWords[newIndex]) {
      yield { kind: "same", text: oldWords[oldIndex] };
      oldIndex++;
      newIndex++;
    } else if (common[oldIndex + 1][newIndex] >= common[oldIndex][newIndex + 1]) {
      yield { kind: "removed", text: oldWords[oldIndex] };
      oldIndex++;
    } else {
      yield { kind: "added", text: newWords[newIndex] };
      newIndex++;
    }
  }
  for (const text of oldWords.slice(oldIndex)) yield { kind: "removed", text };
  for (const text of newWords.slice(newIndex)) yield { kind: "added", text };
}

/** Return a table of longest common subsequences, in characters: [row][column] is for the words from those on. */
function commonLengths(oldWords, newWords) {
  const table = Array.from({ length: oldWords.length + 1 }, () => new Uint32Array(newWords.length + 1));
  for (let row = oldWords.length - 1; row >= 0; row--) {
    const word = oldWords[row];
    for (let column = newWords.length - 1; column >= 0; column--) {
      const ifMatched = word === newWords[column] ? table[row + 1][column + 1] + word.length : 0;
      table[row][column] = Math.max(ifMatched, table[row + 1][column], table[row][column + 1]);
    }
  }
  return table;
}
