// Keeps the user's corrections with their sentences while the source is edited.

import { newEndOf, shiftOf } from "./changes.js";

/**
 * What the user made of one segment's translation. It outlives its source, and applies again when the source is back.
 *
 * It is kept in the session storage, under these names.
 *
 * @typedef {object} Correction
 * @property {number} id - Tells this version from later ones, so that a late completion is dropped.
 * @property {string} language - The target language.
 * @property {number} start - Where its segment starts in the source.
 * @property {string} source - The segment's source.
 * @property {string} text - The corrected translation.
 * @property {number} own - How many characters at the start of `text` are the user's. The rest is the model's.
 * @property {boolean} [isRemoved] - Whether all of its source has been deleted.
 */

const MAX_REMOVED = 1000; // corrections that are kept in case their source comes back
const LETTER = /\p{L}/u;

/** Return the corrections as they stand after a change of the source. `text` is the source with that change made. */
export function correctionsAfterChange(corrections, change, text) {
  const shifted = corrections.map((correction) => shiftedBy(change, correction));
  const takenPlaces = new Set(shifted.filter((correction) => isInPlace(correction, text)).map(placeKeyOf));

  // A correction that has lost its source goes to the nearest free copy that the change has made, as by pasting.
  const relocated = shifted.map((correction, index) => {
    if (isInPlace(correction, text) || !LETTER.test(correction.source)) return correction;
    const formerStart = corrections[index].start;
    const distanceOf = (candidate) => Math.abs(candidate.start - formerStart);
    const [nearest] = newOccurrences(correction.source, change, text)
      .map((start) => ({ ...correction, start, isRemoved: false }))
      .filter((candidate) => !takenPlaces.has(placeKeyOf(candidate)))
      .sort((first, second) => distanceOf(first) - distanceOf(second));
    if (!nearest) return correction;
    takenPlaces.add(placeKeyOf(nearest));
    return nearest;
  });
  return withoutOldestRemoved(relocated);
}

/** Return the correction at the place that the change leaves it in, marked as removed if the change covers it. */
function shiftedBy(change, correction) {
  const { start } = correction;
  const end = start + correction.source.length;
  if (change.end <= start) return { ...correction, start: start + shiftOf(change) };
  if (change.start >= end) return correction;

  const isCovered = change.start <= start && change.end >= end;
  return { ...correction, start: Math.min(start, change.start), isRemoved: correction.isRemoved || isCovered };
}

function isInPlace(correction, text) {
  return !correction.isRemoved && text.startsWith(correction.source, correction.start);
}

function placeKeyOf({ language, start, source }) {
  return `${language} ${start} ${source}`;
}

/** Return the starts of those occurrences of the sentence that the change has made. */
function newOccurrences(sentence, change, text) {
  const windowStart = Math.max(change.start - sentence.length + 1, 0);
  const windowEnd = newEndOf(change) + sentence.length - 1;
  const windowText = text.slice(windowStart, windowEnd);

  const starts = [];
  let index = windowText.indexOf(sentence);
  while (index >= 0) {
    starts.push(windowStart + index);
    index = windowText.indexOf(sentence, index + 1);
  }
  return starts;
}

function withoutOldestRemoved(corrections) {
  const removed = corrections.filter(({ isRemoved }) => isRemoved);
  const forgotten = new Set(removed.slice(0, -MAX_REMOVED));
  return corrections.filter((correction) => !forgotten.has(correction));
}

/** Return the corrections with a new one for the row. A text that equals the model's needs none. */
export function withCorrection(corrections, row, { language, text, userLength }) {
  const others = corrections.filter((correction) => correction !== row.correction);
  if (text === row.machineTarget) return others;
  const correction = {
    language,
    start: row.starts.source,
    source: row.source,
    text,
    own: userLength,
    id: Math.random(),
  };
  return [...others, correction];
}
