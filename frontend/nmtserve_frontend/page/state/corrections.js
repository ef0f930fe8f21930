// What the user made of a piece's translation: { id, language, start, source, text, own }. Of its text, `own` characters
// are the user's and the rest is the model's. A correction outlives its source, and is back when the source is.

const MOST_REMOVED = 1000;

// `text` is the source with that change made.
export function afterChange(corrections, change, text) {
  const moved = corrections.map((each) => {
    if (change.end <= each.start) return { ...each, start: each.start + change.length - (change.end - change.start) };
    if (change.start >= each.start + each.source.length) return each;
    const isRemoved = each.isRemoved || (change.start <= each.start && change.end >= each.start + each.source.length);
    return { ...each, start: Math.min(each.start, change.start), isRemoved };
  });
  const isInPlace = (each) => !each.isRemoved && text.startsWith(each.source, each.start);
  const taken = new Set(moved.filter(isInPlace).map(keyOf));
  const found = moved.map((each, index) => {
    if (isInPlace(each) || !/\p{L}/u.test(each.source)) return each;
    const distance = ({ start }) => Math.abs(start - corrections[index].start);
    const places = occurrences(each.source, change, text).map((start) => ({ ...each, start, isRemoved: false }));
    const [nearest] = places
      .filter((place) => !taken.has(keyOf(place)))
      .sort((one, other) => distance(one) - distance(other));
    if (nearest) taken.add(keyOf(nearest));
    return nearest ?? each;
  });
  const forgotten = new Set(found.filter(({ isRemoved }) => isRemoved).slice(0, -MOST_REMOVED));
  return found.filter((each) => !forgotten.has(each));
}

// Those that the change has made.
function occurrences(sentence, change, text) {
  const first = Math.max(change.start - sentence.length + 1, 0);
  const around = text.slice(first, change.start + change.length + sentence.length - 1);
  const starts = [];
  for (let at = -1; (at = around.indexOf(sentence, at + 1)) >= 0;) starts.push(first + at);
  return starts;
}

const keyOf = ({ language, start, source }) => `${language} ${start} ${source}`;

// Gives each piece its `correction`, or else one that was made for an `earlier` source at that place.
export function rowsOf(places, corrections, language) {
  const own = corrections.filter((each) => each.language === language && !each.isRemoved);
  own.sort((one, other) => one.start - other.start || Boolean(one.source) - Boolean(other.source)); // a gap may have no source
  let [next, end] = [0, 0];
  return places.map(({ piece, start, end: sourceEnd }) => {
    const here = [];
    while (own[next]?.start < sourceEnd || (own[next]?.start === start && !own[next].source)) here.push(own[next++]);
    const fits = (each) => each.start === start && each.source === piece.source;
    const correction = piece.kind === "changed" ? undefined : here.findLast(fits);
    const earlier = correction || piece.due ? undefined : here.findLast(({ text }) => text.trim());
    const target = correction?.text ?? piece.target;
    const starts = { source: start, target: end };
    end += target.length;
    return {
      ...piece,
      ...(correction && { links: [], warnings: [] }),
      target,
      machine: piece.target,
      starts,
      correction,
      earlier,
    };
  });
}

export function withCorrection(corrections, row, language, text, own) {
  const others = corrections.filter((each) => each !== row.correction);
  return text === row.machine
    ? others
    : [...others, { language, start: row.starts.source, source: row.source, text, own, id: Math.random() }];
}
