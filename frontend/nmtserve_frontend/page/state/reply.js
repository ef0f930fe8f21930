// Reads a hypothesis of /translate as pieces.

export function piecesOf(source, { text, sentences = [], align = [], warnings = [] }) {
  const [inSource, inTarget] = [rangesIn(source), rangesIn(text)];
  const links = align.flatMap(({ src, tgt }) =>
    src.map(({ range }) => ({ source: inSource(range), target: inTarget(tgt[0].range) })),
  );
  const faults = warnings.map(({ kind, range }) => ({ kind, source: inSource(range) }));
  const pieces = [];
  let [sourceAt, targetAt, next] = [0, 0, 0];

  function add(kind, sourceEnd, targetEnd) {
    const piece = {
      kind,
      source: source.slice(sourceAt, sourceEnd),
      target: text.slice(targetAt, targetEnd),
      links: [],
    };
    for (; links[next]?.target[0] < targetEnd; next++) {
      piece.links.push({
        source: links[next].source.map((at) => at - sourceAt),
        target: links[next].target.map((at) => at - targetAt),
      });
    }
    const own = kind === "gap" ? [] : faults.filter(({ source: [start, end] }) => start < sourceEnd && end > sourceAt);
    if (piece.source || piece.target) pieces.push({ ...piece, warnings: [...new Set(own.map((fault) => fault.kind))] });
    [sourceAt, targetAt] = [sourceEnd, targetEnd];
  }

  for (const { src, tgt } of sentences) {
    add("gap", inSource(src)[0], inTarget(tgt)[0]);
    add("sentence", inSource(src)[1], inTarget(tgt)[1]);
  }
  add("gap", source.length, text.length);
  return pieces;
}

// The server's ranges count code points and include their end. Ours count UTF-16 units and do not.
function rangesIn(text) {
  const offsets = [0];
  for (const character of text) offsets.push(offsets.at(-1) + character.length);
  return ([first, last]) => [offsets[first], offsets[last + 1]];
}
