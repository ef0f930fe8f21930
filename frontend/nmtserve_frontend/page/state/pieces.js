// A text as pieces that cover it, each with its translation. One is a "sentence", a "gap" between two, or "changed", whose
// translation is out of date. Those that are `due` go to the server, which alone decides where a sentence ends.

const WAITING = "…";
// The server never joins a sentence across these.
const FIRM_BREAK = /\n\s*\n|(?<=[\p{Sentence_Terminal}…:]["'”’»)\]]{0,3} {0,8})\n\s*/gu;
// A change in the first or last word of a sentence may join it to its neighbour.
const REACH_BACK = /(?<=(\p{L}?\P{L}*\S{0,24}))/uy;
const REACH_ON = /(\S{0,24}\P{L}*\p{L}?)/uy;
const CONTEXT = 2000; // characters that are asked for again, at most, on each side of a change
const OVERSHOOT = 3000; // characters by which a request may grow to end at a firm break

const changed = (source, target) => (source ? [{ kind: "changed", source, target: target || WAITING, due: true }] : []);

export const untranslated = (text) => changed(text);
export const allDue = (pieces) => pieces.map((piece) => ({ ...piece, due: true }));

export function placed(pieces) {
  let end = 0;
  return pieces.map((piece) => ({ piece, start: end, end: (end += piece.source.length) }));
}

// `text` is the source with that change made.
export function afterChange(pieces, change, text) {
  const [before, touched, after] = [[], [], []];
  for (const place of placed(pieces)) {
    const margin = place.piece.kind === "changed" || !place.piece.source ? 1 : 0;
    (place.end + margin <= change.start ? before : place.start - margin >= change.end ? after : touched).push(place);
  }
  const start = Math.min(touched[0]?.start ?? Infinity, change.start);
  const end = Math.max(touched.at(-1)?.end ?? 0, change.end) + change.length - (change.end - change.start);
  const stale = touched
    .filter((place) => place.start < change.start || place.end > change.end)
    .map(({ piece }) => piece.target)
    .join("");
  const middle = changed(text.slice(start, end), stale.trim() && stale);
  const [from, to] = reach(text, change.start, change.start + change.length);
  return placed([...before.map(({ piece }) => piece), ...middle, ...after.map(({ piece }) => piece)]).map((place) =>
    place.start < to && place.end > from ? { ...place.piece, due: true } : place.piece,
  );
}

// The range in which a change can move the ends of sentences.
function reach(text, start, end) {
  let [from, to] = [Math.max(start - CONTEXT, 0), end + CONTEXT];
  const offset = from;
  for (const { 0: found, index } of text.slice(from, to).matchAll(FIRM_BREAK)) {
    if (offset + index + found.length <= start) from = offset + index + found.length;
    else if (offset + index > end) to = Math.min(to, offset + index);
  }
  const paragraph = text.slice(from, to);
  // Whether a line only wraps depends on all the lines around it.
  if (paragraph.replace(FIRM_BREAK, "").trim().includes("\n")) return [from, to];
  const length = (pattern, at) => Object.assign(pattern, { lastIndex: at - from }).exec(paragraph)[1].length;
  return [start - length(REACH_BACK, start), end + length(REACH_ON, end)];
}

// The first range that is due, of about that size. It `isCut` if it may end within a sentence.
export function dueRange(pieces, text, size) {
  const places = placed(pieces);
  const first = places.findIndex(({ piece }) => piece.due);
  const { start } = places[first];
  const end = places.find(({ piece }, index) => index > first && !piece.due)?.start ?? text.length;
  const most = Math.min(end, start + size + OVERSHOOT);
  const [firm] = text.slice(start + size, most).matchAll(FIRM_BREAK);
  if (firm) return { start, end: start + size + firm.index + firm[0].length };
  return { start, end: most + (text.codePointAt(most - 1) > 0xffff), isCut: most < end };
}

export function afterAnswer(pieces, range, answer) {
  // What may be half a sentence is asked for again, unless that would leave little of the answer.
  const last = placed(answer).findLast(({ piece }) => piece.kind === "sentence");
  const isHalf = range.isCut && last?.start > (range.end - range.start) / 4;
  const kept = isHalf ? answer.slice(0, answer.indexOf(last.piece)) : answer;
  const end = range.start + placed(kept).at(-1).end;
  const places = placed(pieces).filter(({ piece }) => piece.source || !piece.due);
  const before = places.filter((place) => place.end <= range.start).map(({ piece }) => piece);
  const after = places
    .filter((place) => place.end > end || place.start >= end)
    .flatMap(({ piece, start }) => (start < end ? changed(piece.source.slice(end - start)) : piece));
  return withWholeGaps([...before, ...kept, ...after]);
}

// A correction finds its piece by its source, so the pieces must not depend on where the requests ended.
function withWholeGaps(pieces) {
  const result = [];
  for (const piece of pieces) {
    const last = result.at(-1);
    if (![last, piece].every((each) => each?.kind === "gap" && !each.due)) result.push(piece);
    else
      result[result.length - 1] = { ...last, source: last.source + piece.source, target: last.target + piece.target };
  }
  return result;
}
