// Applies the user's corrections to the segments, which gives the rows that the page shows.

import { withPositions } from "./segments.js";

/**
 * A segment as it is shown. It has all of the segment's fields, but its `target` is the correction if there is one.
 *
 * @typedef {object} Row
 * @property {string} machineTarget - The model's translation.
 * @property {{source: number, target: number}} starts - Where it starts in the whole source and translation.
 * @property {Correction} [correction]
 * @property {Correction} [outdatedCorrection] - One that was made for another source at this place.
 */

/** Return a row for each segment, with the corrections that were made in that target language. */
export function rowsOf(segments, corrections, language) {
  const takeCorrectionsIn = correctionReader(corrections, language);
  const rows = [];
  let targetStart = 0;
  for (const { segment, start, end } of withPositions(segments)) {
    const candidates = takeCorrectionsIn(start, end);
    const row = rowOf(segment, { source: start, target: targetStart }, candidates);
    rows.push(row);
    targetStart += row.target.length;
  }
  return rows;
}

/** Return a function that hands out the corrections in a range of the source. It must get the ranges in order. */
function correctionReader(corrections, language) {
  const sorted = corrections
    .filter((correction) => correction.language === language && !correction.isRemoved)
    .sort(inSourceOrder);
  let next = 0;

  return (start, end) => {
    const first = next;
    while (next < sorted.length && startsIn(sorted[next], start, end)) next++;
    return sorted.slice(first, next);
  };
}

/** Compare two corrections. One for a gap that has no source comes before the sentence at the same place. */
function inSourceOrder(first, second) {
  if (first.start !== second.start) return first.start - second.start;
  const rankOf = (correction) => (correction.source === "" ? 0 : 1);
  return rankOf(first) - rankOf(second);
}

function startsIn(correction, start, end) {
  const isForEmptyGap = correction.start === start && correction.source === "";
  return correction.start < end || isForEmptyGap;
}

/** Return the segment's row, with the latest of the candidates that fits it, or else with one to offer the user. */
function rowOf(segment, starts, candidates) {
  const row = { ...segment, machineTarget: segment.target, starts };
  if (segment.kind !== "stale") {
    row.correction = candidates.findLast(({ start, source }) => start === starts.source && source === segment.source);
  }

  if (row.correction) {
    row.target = row.correction.text;
    // These describe the model's translation.
    row.links = [];
    row.warnings = [];
  } else if (!segment.isPending) {
    row.outdatedCorrection = candidates.findLast(({ text }) => text.trim() !== "");
  }
  return row;
}

/** Return where the row ends in the whole translation. */
export function targetEndOf(row) {
  return row.starts.target + row.target.length;
}

/** Return the rows that overlap a range of the whole translation. */
export function rowsOverlapping(rows, start, end) {
  return rows.filter((row) => row.starts.target < end && targetEndOf(row) > start);
}
