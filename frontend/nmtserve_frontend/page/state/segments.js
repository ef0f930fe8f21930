// The source as segments that cover it, each with its translation. An edit makes the segments around it pending, and
// the server's reply for those replaces them.

import { affectedRange, firstFirmBreak } from "./boundaries.js";
import { newEndOf, shiftOf } from "./changes.js";

/**
 * @typedef {object} Segment
 * @property {"sentence" | "gap" | "stale"} kind - A gap lies between sentences. A stale segment is edited text, which
 *   still shows its old translation.
 * @property {string} source
 * @property {string} target
 * @property {boolean} [isPending] - Whether it has to go to the server. That holds for all stale segments, and for
 *   others whose boundaries may have moved.
 * @property {{source: number[], target: number[]}[]} [links] - Aligned words, as [start, end] within the segment.
 * @property {string[]} [warnings] - The kinds of the server's warnings.
 */

const NO_TRANSLATION_YET = "…";
const MAX_OVERSHOOT = 3000; // characters by which a request may grow to end at a firm break
const LAST_SINGLE_UNIT_CODE_POINT = 0xffff;

/** Return one stale segment for the source, or none if that is empty. */
export function staleSegments(source, oldTarget = "") {
  if (source === "") return [];
  const target = oldTarget.trim() === "" ? NO_TRANSLATION_YET : oldTarget;
  return [{ kind: "stale", source, target, isPending: true }];
}

export function asPending(segment) {
  return { ...segment, isPending: true };
}

/** Return each segment with its range in the source, as { segment, start, end }. */
export function withPositions(segments) {
  let end = 0;
  return segments.map((segment) => {
    const start = end;
    end += segment.source.length;
    return { segment, start, end };
  });
}

/** Return the segments as they stand after a change of the source. `text` is the source with that change made. */
export function segmentsAfterChange(segments, change, text) {
  const before = [];
  const touched = [];
  const after = [];
  for (const placed of withPositions(segments)) {
    const { segment } = placed;
    // A stale or empty segment also takes in a change that only borders on it.
    const margin = segment.kind === "stale" || segment.source === "" ? 1 : 0;
    if (placed.end + margin <= change.start) {
      before.push(segment);
    } else if (placed.start - margin >= change.end) {
      after.push(segment);
    } else {
      touched.push(placed);
    }
  }

  const changed = [...before, ...mergeIntoStale(touched, change, text), ...after];
  const affected = affectedRange(text, change.start, newEndOf(change));
  return withPositions(changed).map(({ segment, start, end }) => {
    const isAffected = start < affected.end && end > affected.start;
    return isAffected ? asPending(segment) : segment;
  });
}

/** Return the stale segment that replaces the touched ones. It shows the translations of those that partly remain. */
function mergeIntoStale(touched, change, text) {
  const start = Math.min(touched.at(0)?.start ?? change.start, change.start);
  const oldEnd = Math.max(touched.at(-1)?.end ?? change.end, change.end);
  const oldTarget = touched
    .filter((placed) => placed.start < change.start || placed.end > change.end)
    .map(({ segment }) => segment.target)
    .join("");
  return staleSegments(text.slice(start, oldEnd + shiftOf(change)), oldTarget);
}

/**
 * Return the first range of the text that is pending, of about `size` characters at most.
 *
 * @returns {{start: number, end: number, isCut: boolean}} It is cut if it may end within a sentence.
 */
export function pendingRange(segments, text, size) {
  const placed = withPositions(segments);
  const firstIndex = placed.findIndex(({ segment }) => segment.isPending);
  const { start } = placed[firstIndex];
  const nextSettled = placed.find(({ segment }, index) => index > firstIndex && !segment.isPending);
  const pendingEnd = nextSettled?.start ?? text.length;

  const limit = Math.min(pendingEnd, start + size + MAX_OVERSHOOT);
  const firmBreak = firstFirmBreak(text, start + size, limit);
  if (firmBreak) return { start, end: firmBreak.end, isCut: false };

  const splitsSurrogatePair = text.codePointAt(limit - 1) > LAST_SINGLE_UNIT_CODE_POINT;
  return { start, end: splitsSurrogatePair ? limit + 1 : limit, isCut: limit < pendingEnd };
}

/** Return the segments with the translated ones in place of the range that was asked for. */
export function segmentsAfterReply(segments, range, translated) {
  const accepted = range.isCut ? withoutLastSentence(translated, range) : translated;
  const acceptedEnd = range.start + withPositions(accepted).at(-1).end;

  const before = [];
  const after = [];
  for (const { segment, start, end } of withPositions(segments)) {
    if (segment.isPending && segment.source === "") continue;
    if (end <= range.start) {
      before.push(segment);
    } else if (start >= acceptedEnd) {
      after.push(segment);
    } else if (end > acceptedEnd) {
      after.push(...staleSegments(segment.source.slice(acceptedEnd - start)));
    }
  }
  return joinAdjacentGaps([...before, ...accepted, ...after]);
}

/** Drop what may be half a sentence, to ask for it again, unless that would leave only a quarter of the reply. */
function withoutLastSentence(translated, range) {
  const lastSentence = withPositions(translated).findLast(({ segment }) => segment.kind === "sentence");
  const quarter = (range.end - range.start) / 4;
  if (!lastSentence || lastSentence.start <= quarter) return translated;
  return translated.slice(0, translated.indexOf(lastSentence.segment));
}

/** Join gaps that follow each other. A correction finds its segment by its source, wherever the requests ended. */
function joinAdjacentGaps(segments) {
  const isSettledGap = (segment) => segment?.kind === "gap" && !segment.isPending;
  const joined = [];
  for (const segment of segments) {
    if (isSettledGap(joined.at(-1)) && isSettledGap(segment)) {
      const previous = joined.pop();
      joined.push({ ...previous, source: previous.source + segment.source, target: previous.target + segment.target });
    } else {
      joined.push(segment);
    }
  }
  return joined;
}
