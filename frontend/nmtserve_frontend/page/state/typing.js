// What typing in the translation means for its sentences, and how the model's completion is joined to it.

import { rowsOverlapping, targetEndOf } from "./rows.js";

const UP_TO_NEXT_WORD = /^[\p{L}\p{M}\p{N}]*[^\p{L}\p{M}\p{N}]*/u; // "or, " in "or, which"
const ENDS_IN_UNSPACED_SCRIPT =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]$/u;
const ENDS_IN_SPACE = /\s$/;
const STARTS_WITH_SPACE = /^\s/;
const STARTS_WITH_COMMA_OR_STOP = /^[,.،]/;
const SENTENCE_END = /[\p{Sentence_Terminal}…]/u;

const TAG = /<[^<>]*>/; // <b>
const ATTRIBUTE_QUOTE = /^["']|["']$/; // around a sentence that is an attribute's value
const LINK_DESTINATION = /\]\([^()]*\)/; // ](/page)
const LINK_REFERENCE = /\]\[[^[\]]*\]/; // ][label]
const CODE_SPAN = /`[^`]*`/;
const DELIMITER = /[*_~[\]|]/; // of emphasis, a link's text or a table's cell
const MARKUP_BY_FORMAT = {
  html: anyOf(TAG, ATTRIBUTE_QUOTE),
  markdown: anyOf(TAG, LINK_DESTINATION, LINK_REFERENCE, CODE_SPAN, DELIMITER),
};

function anyOf(...patterns) {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "g");
}

/**
 * Share a change of the whole translation out over the rows that it touches. The first gets what was typed.
 *
 * @returns {{row: Row, text: string, userLength: number}[]} Each row's new text, and how much of that is the user's.
 */
export function rowEditsOf(rows, change, typed) {
  return touchedRows(rows, change).map((row, index) => {
    const beforeChange = row.target.slice(0, Math.max(change.start - row.starts.target, 0));
    const head = index === 0 ? beforeChange + typed : beforeChange;
    const tail = row.target.slice(change.end - row.starts.target);

    // The user's part reaches to this change, or to the end of an earlier one if that is further on.
    const machineLength = row.target.length - (row.correction?.own ?? 0);
    const userLengthInTail = Math.max(tail.length - machineLength, 0);
    return { row, text: head + tail, userLength: head.length + userLengthInTail };
  });
}

/** Return the rows that a change overlaps. An insertion between two rows goes to the one that is a sentence. */
function touchedRows(rows, { start, end }) {
  const overlapping = rowsOverlapping(rows, start, end);
  if (overlapping.length > 0) return overlapping;

  const adjacent = rows.filter((row) => row.starts.target <= start && targetEndOf(row) >= end);
  const sentence = adjacent.find(({ kind }) => kind === "sentence");
  return sentence ? [sentence] : adjacent.slice(0, 1);
}

/**
 * Return what the model is to go on from: all that the user wrote in a correction, up to the next word.
 *
 * Return "" if the model has nothing to add.
 */
export function completionPrefix({ source, text, own: userLength }) {
  const userPart = text.slice(0, userLength);
  const machinePart = text.slice(userLength);
  const isAboutToTypeWord = ENDS_IN_SPACE.test(userPart) && STARTS_WITH_SPACE.test(machinePart);
  if (isAboutToTypeWord) return "";

  const restOfWord = ENDS_IN_UNSPACED_SCRIPT.test(userPart) ? "" : machinePart.match(UP_TO_NEXT_WORD)[0];
  const prefix = userPart + restOfWord;
  if (prefix !== text) return prefix;

  // The user has written all of it. The model goes on only if the source has an end that the text lacks.
  if (SENTENCE_END.test(text) || !SENTENCE_END.test(source)) return "";
  const needsSpace = !ENDS_IN_SPACE.test(text) && !ENDS_IN_UNSPACED_SCRIPT.test(text);
  return needsSpace ? `${text} ` : text;
}

/** Return the prefix with the model's continuation. A space that the user has not typed goes if no word follows it. */
export function completedText(prefix, userLength, hypothesis) {
  const continuation = hypothesis.slice(prefix.length).trimEnd();
  const startsWithWord = continuation !== "" && !STARTS_WITH_COMMA_OR_STOP.test(continuation);
  if (startsWithWord) return prefix + continuation;

  const keptLength = Math.max(prefix.trimEnd().length, userLength);
  return prefix.slice(0, keptLength) + continuation;
}

/**
 * Return whether two texts have the same markup, in any order.
 *
 * A sentence is completed or reworded without the markup around it, so the result must be checked.
 */
export function hasSameMarkup(format, first, second) {
  const pattern = MARKUP_BY_FORMAT[format];
  if (!pattern) return true;
  const sortedMarkupOf = (text) => (text.match(pattern) ?? []).sort().join("\n");
  return sortedMarkupOf(first) === sortedMarkupOf(second);
}
