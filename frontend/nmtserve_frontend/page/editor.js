// One side of the sheet. A textarea cannot style its parts, so a copy of its text behind it does, and gives it its height.

import { $, element } from "./dom.js";
import { changeBetween } from "./state/changes.js";

export class Editor {
  #rows = [];
  #looks = [];
  #spans = [];
  #marked;
  #composed = Promise.resolve();

  // `side` is "source" or "target".
  constructor(side) {
    Object.assign(this, { side, field: $(side), backdrop: $(`${side}-backdrop`) });
    this.field.addEventListener("compositionstart", () => {
      this.#composed = new Promise((resolve) =>
        this.field.addEventListener("compositionend", () => setTimeout(resolve), { once: true }),
      );
    });
  }

  // Setting the text would break off what an input method is composing.
  idle() {
    return this.#composed;
  }

  // `lookOf` gives a row's className and label. Only what has changed is touched, so the caret stays.
  show(rows, lookOf) {
    this.#rows = rows;
    const text = rows.map((row) => row[this.side]).join("");
    if (text !== this.field.value) {
      const { start, end, length } = changeBetween(this.field.value, text);
      this.field.setRangeText(text.slice(start, start + length), start, end, "preserve");
    }
    const looks = rows.map((row) => JSON.stringify([row[this.side], ...lookOf(row)]));
    const { start, end, length } = changeBetween(this.#looks, looks);
    const spans = looks.slice(start, start + length).map((look, index) => {
      if (look === this.#looks[start + index] && start + index < end) return this.#spans[start + index];
      const [content, className = "", label] = JSON.parse(look);
      const span = element("span", { className }, content);
      if (label) span.dataset.label = label;
      return span;
    });
    const kept = new Set(spans);
    for (const span of this.#spans.slice(start, end)) if (!kept.has(span)) span.remove();
    spans.reduceRight(
      (next, span) => (span.isConnected ? span : this.backdrop.insertBefore(span, next)),
      this.#spans[end] ?? null,
    );
    [this.#looks, this.#spans] = [looks, [...this.#spans.slice(0, start), ...spans, ...this.#spans.slice(end)]];
  }

  // The row at the caret, by its index, and the offset in it. A gap counts for the sentence before it.
  atCaret() {
    const caret = this.field.selectionStart;
    const isText = (row) => row.kind !== "gap" || row.earlier;
    const before = this.#rows.findLastIndex((row) => isText(row) && row.starts[this.side] <= caret);
    const index = before < 0 ? this.#rows.findIndex(isText) : before;
    return { index, offset: caret - this.#rows[index]?.starts[this.side] };
  }

  // Likewise, for an aligned word under the pointer.
  atPoint(x, y) {
    const index = this.#spans.indexOf(
      document.elementsFromPoint(x, y).find(({ parentNode }) => parentNode === this.backdrop),
    );
    const isHit = ({ left, right, top, bottom }) => left <= x && x <= right && top <= y && y <= bottom;
    const words = this.#rows[index]?.links?.map((link) => link[this.side]) ?? [];
    return { index, offset: words.find((word) => [...this.range(index, word).getClientRects()].some(isHit))?.[1] - 1 };
  }

  range(index, [start, end]) {
    const [range, text] = [new Range(), this.#spans[index].firstChild];
    const within = (offset) => Math.min(Math.max(offset, 0), text.length);
    range.setStart(text, within(start));
    range.setEnd(text, within(end));
    return range;
  }

  mark(index) {
    this.#marked?.classList.remove("current");
    this.#marked = this.#spans[index];
    this.#marked?.classList.add("current");
  }

  goTo(offset) {
    this.field.focus({ preventScroll: true });
    this.field.setSelectionRange(offset, offset);
    this.reveal();
  }

  reveal() {
    this.#spans[this.atCaret().index]?.scrollIntoView({ block: "nearest" });
  }

  boxOf(index) {
    return this.#spans[index]?.getBoundingClientRect();
  }
}
