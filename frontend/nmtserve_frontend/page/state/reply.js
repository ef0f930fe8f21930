// Reads a hypothesis of /translate as segments.

/** Return the sentences of a hypothesis and the gaps around them, each with its own links and warnings. */
export function segmentsOf(source, { text: target, sentences = [], align = [], warnings = [] }) {
  const inSource = rangeConverter(source);
  const inTarget = rangeConverter(target);
  const links = align.flatMap(({ src, tgt }) => {
    const [targetWord] = tgt;
    return src.map((sourceWord) => ({ source: inSource(sourceWord.range), target: inTarget(targetWord.range) }));
  });
  const sourceWarnings = warnings.map(({ kind, range }) => ({ kind, ...inSource(range) }));

  const segments = [];
  let sourceStart = 0;
  let targetStart = 0;
  let nextLink = 0; // the links are in the translation's order

  function takeLinksUpTo(targetEnd) {
    const firstLink = nextLink;
    while (nextLink < links.length && links[nextLink].target.start < targetEnd) nextLink++;
    return links.slice(firstLink, nextLink).map((link) => ({
      source: relativeTo(sourceStart, link.source),
      target: relativeTo(targetStart, link.target),
    }));
  }

  function addSegmentUpTo(kind, sourceEnd, targetEnd) {
    const segment = {
      kind,
      source: source.slice(sourceStart, sourceEnd),
      target: target.slice(targetStart, targetEnd),
      links: takeLinksUpTo(targetEnd),
      warnings: kind === "sentence" ? warningKindsIn(sourceWarnings, sourceStart, sourceEnd) : [],
    };
    if (segment.source !== "" || segment.target !== "") segments.push(segment);
    sourceStart = sourceEnd;
    targetStart = targetEnd;
  }

  for (const sentence of sentences) {
    const sourceRange = inSource(sentence.src);
    const targetRange = inTarget(sentence.tgt);
    addSegmentUpTo("gap", sourceRange.start, targetRange.start);
    addSegmentUpTo("sentence", sourceRange.end, targetRange.end);
  }
  addSegmentUpTo("gap", source.length, target.length);
  return segments;
}

/**
 * Return a function that converts one of the server's ranges in that text to { start, end }.
 *
 * The server's ranges count code points and include their end. Ours count UTF-16 units and do not.
 */
function rangeConverter(text) {
  const offsets = [0];
  for (const character of text) offsets.push(offsets.at(-1) + character.length);
  return ([first, last]) => ({ start: offsets[first], end: offsets[last + 1] });
}

function relativeTo(origin, { start, end }) {
  return [start - origin, end - origin];
}

/** Return each kind of warning that overlaps a range of the source, once. */
function warningKindsIn(warnings, start, end) {
  const overlapping = warnings.filter((warning) => warning.start < end && warning.end > start);
  return [...new Set(overlapping.map(({ kind }) => kind))];
}
