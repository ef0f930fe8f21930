// What can be known of sentence boundaries without the server, which alone decides where a sentence ends.

// The server never joins a sentence across a firm break, which is either of these.
const BLANK_LINE = /\n\s*\n/u;
const NEWLINE_AFTER_SENTENCE = /(?<=[\p{Sentence_Terminal}…:]["'”’»)\]]{0,3} {0,8})\n\s*/u; // in 'He said "Go."\n'
const FIRM_BREAK = new RegExp(`${BLANK_LINE.source}|${NEWLINE_AFTER_SENTENCE.source}`, "gu");

// A change in the first or last word of a sentence may join it to its neighbour. These capture the rest of the word,
// and all up to the nearest letter of the word beside it. At "|" in "A door. T|wo dogs": "r. T" and "wo d".
const BACK_TO_PREVIOUS_WORD = /(?<=(\p{L}?\P{L}*\S{0,24}))/uy;
const ON_TO_NEXT_WORD = /(\S{0,24}\P{L}*\p{L}?)/uy;

const MAX_CONTEXT = 2000; // characters that are translated again on each side of a change

/** Return the range of the first firm break in a range of the text, if it has one. */
export function firstFirmBreak(text, start, end) {
  return firmBreaks(text, start, end).next().value;
}

/** Return the range in which a change from `start` to `end` can move the ends of sentences. */
export function affectedRange(text, start, end) {
  const paragraph = paragraphAround(text, start, end);
  const paragraphText = text.slice(paragraph.start, paragraph.end);

  // Whether a line only wraps depends on all the lines around it.
  const hasSoftBreak = paragraphText.replace(FIRM_BREAK, "").trim().includes("\n");
  if (hasSoftBreak) return paragraph;

  return {
    start: start - capturedLength(BACK_TO_PREVIOUS_WORD, paragraphText, start - paragraph.start),
    end: end + capturedLength(ON_TO_NEXT_WORD, paragraphText, end - paragraph.start),
  };
}

/** Widen a range to the nearest firm break on each side, but by no more than `MAX_CONTEXT`. */
function paragraphAround(text, start, end) {
  const paragraph = { start: Math.max(start - MAX_CONTEXT, 0), end: end + MAX_CONTEXT };
  for (const firmBreak of firmBreaks(text, paragraph.start, paragraph.end)) {
    if (firmBreak.end <= start) {
      paragraph.start = firmBreak.end;
    } else if (firmBreak.start > end) {
      paragraph.end = firmBreak.start;
      break;
    }
  }
  return paragraph;
}

function* firmBreaks(text, start, end) {
  for (const match of text.slice(start, end).matchAll(FIRM_BREAK)) {
    const breakStart = start + match.index;
    yield { start: breakStart, end: breakStart + match[0].length };
  }
}

/** Return the length of what a sticky pattern captures at that position. */
function capturedLength(pattern, text, position) {
  pattern.lastIndex = position;
  const [, captured] = pattern.exec(text);
  return captured.length;
}
