// What typing in the translation means for its sentences.

const REST_OF_WORD = /^[\p{L}\p{M}\p{N}]*[^\p{L}\p{M}\p{N}]*/u;
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]$/u;
const ENDED = /[\p{Sentence_Terminal}…]/u;
const MARKUP = {
  text: /$^/g,
  html: /<[^<>]*>|^["']|["']$/g,
  markdown: /<[^<>]*>|\]\([^()]*\)|\]\[[^[\]]*\]|`[^`]*`|[*_~[\]|]/g,
};

const endOf = (row) => row.starts.target + row.target.length;

// Those whose translation overlaps that range of the whole.
export const rowsIn = (rows, start, end) => rows.filter((row) => row.starts.target < end && endOf(row) > start);

// Each row that the change touches, with its new text and how much of that is the user's. The first gets what was typed.
export function editsOf(rows, { start, end }, typed) {
  const inside = rowsIn(rows, start, end);
  const beside = rows.filter((row) => row.starts.target <= start && endOf(row) >= end);
  const touched = inside.length
    ? inside
    : [beside.find(({ kind }) => kind === "sentence") ?? beside[0]].filter(Boolean);
  return touched.map((row, index) => {
    const head = row.target.slice(0, Math.max(start - row.starts.target, 0)) + (index ? "" : typed);
    const tail = row.target.slice(end - row.starts.target);
    const machineLength = row.target.length - (row.correction?.own ?? 0);
    return { row, text: head + tail, own: head.length + Math.max(tail.length - machineLength, 0) };
  });
}

// All that the user wrote, up to the next word. Nothing if the model has no more to add.
export function prefixOf(source, text, own) {
  const [head, tail] = [text.slice(0, own), text.slice(own)];
  if (/\s$/.test(head) && /^\s/.test(tail)) return ""; // a word is about to be typed there
  const prefix = head + (UNSPACED.test(head) ? "" : tail.match(REST_OF_WORD)[0]);
  if (prefix !== text) return prefix;
  if (ENDED.test(text) || !ENDED.test(source)) return "";
  return /\s$/.test(text) || UNSPACED.test(text) ? text : `${text} `;
}

// A space that the user has not typed goes where the model writes no word after it.
export function completed(prefix, own, finished) {
  const rest = finished.slice(prefix.length).trimEnd();
  return /^[,.،]|^$/.test(rest) ? prefix.slice(0, Math.max(prefix.trimEnd().length, own)) + rest : prefix + rest;
}

// A sentence is completed or reworded without the markup around it, so the result must be checked.
export function hasSameMarkup(format, one, other) {
  const [ours, theirs] = [one, other].map((text) => (text.match(MARKUP[format]) ?? []).sort().join("\n"));
  return ours === theirs;
}
