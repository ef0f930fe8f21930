import { byId, element } from "./dom.js";
import { changeBetween, newEndOf } from "./state/changes.js";

/**
 * A place in an editor.
 *
 * @typedef {object} Position
 * @property {number} index - That of the row, or -1 if there is none.
 * @property {number} [offset] - Within the row's text.
 */

/**
 * The text field for the source, or that for the translation.
 *
 * A textarea cannot style its parts. So behind it lies a backdrop with the same text in a span for each row, which also
 * gives it its height.
 */
export class Editor {
  #backdrop;
  #rows = [];
  #spans = [];
  #spanKeys = []; // all that each span was made from, as a string
  #currentSpan;
  #compositionEnded = Promise.resolve();

  /** @param {"source" | "target"} side */
  constructor(side) {
    this.side = side;
    this.field = byId(side);
    this.#backdrop = byId(`${side}-backdrop`);

    this.field.addEventListener("compositionstart", () => {
      this.#compositionEnded = new Promise((resolve) => {
        this.field.addEventListener("compositionend", () => setTimeout(resolve), { once: true });
      });
    });
  }

  get hasFocus() {
    return document.activeElement === this.field;
  }

  /** Resolve once no input method is composing text. Setting the text before that would break the composition off. */
  whenIdle() {
    return this.#compositionEnded;
  }

  setLanguage(code) {
    this.field.lang = code;
    this.#backdrop.lang = code;
  }

  /**
   * Show this side of the rows. Only what has changed is touched, so the caret stays.
   *
   * @param {(row: Row) => {className?: string, label?: string}} [styleOf]
   */
  render(rows, styleOf = () => ({})) {
    this.#rows = rows;
    this.#renderField(rows.map((row) => row[this.side]).join(""));
    this.#renderBackdrop(rows.map((row) => ({ text: row[this.side], ...styleOf(row) })));
  }

  #renderField(text) {
    if (text === this.field.value) return;
    const change = changeBetween(this.field.value, text);
    this.field.setRangeText(text.slice(change.start, newEndOf(change)), change.start, change.end, "preserve");
  }

  /** Replace the spans from the first to the last that differs, but keep any between them that is the same. */
  #renderBackdrop(contents) {
    const keys = contents.map((content) => JSON.stringify(content));
    const change = changeBetween(this.#spanKeys, keys);

    const newSpans = [];
    for (let index = change.start; index < newEndOf(change); index++) {
      const isUnchanged = index < change.end && keys[index] === this.#spanKeys[index];
      newSpans.push(isUnchanged ? this.#spans[index] : spanFor(contents[index]));
    }

    const kept = new Set(newSpans);
    for (const span of this.#spans.slice(change.start, change.end)) {
      if (!kept.has(span)) span.remove();
    }
    let nextSpan = this.#spans[change.end] ?? null;
    for (const span of newSpans.toReversed()) {
      if (!span.isConnected) this.#backdrop.insertBefore(span, nextSpan);
      nextSpan = span;
    }

    this.#spans = [...this.#spans.slice(0, change.start), ...newSpans, ...this.#spans.slice(change.end)];
    this.#spanKeys = keys;
  }

  /** Return the caret's `Position`. A gap counts for the sentence before it, or at the start for the first. */
  positionAtCaret() {
    const caret = this.field.selectionStart;
    const canHoldCaret = (row) => row.kind !== "gap" || row.outdatedCorrection !== undefined;
    let index = this.#rows.findLastIndex((row) => canHoldCaret(row) && row.starts[this.side] <= caret);
    if (index < 0) index = this.#rows.findIndex(canHoldCaret);
    if (index < 0) return { index };
    return { index, offset: caret - this.#rows[index].starts[this.side] };
  }

  /** Return the `Position` at a point of the window. It has an offset only if an aligned word is there. */
  positionAtPoint(x, y) {
    const span = document.elementsFromPoint(x, y).find(({ parentNode }) => parentNode === this.#backdrop);
    const index = this.#spans.indexOf(span);
    const holdsPoint = ({ left, right, top, bottom }) => left <= x && x <= right && top <= y && y <= bottom;

    for (const link of this.#rows[index]?.links ?? []) {
      const [start, end] = link[this.side];
      const boxes = [...this.rangeIn(index, [start, end]).getClientRects()];
      if (boxes.some(holdsPoint)) return { index, offset: end - 1 };
    }
    return { index };
  }

  /** Return a DOM range over a part of that row's text in the backdrop. */
  rangeIn(index, [start, end]) {
    const textNode = this.#spans[index].firstChild;
    const clamp = (offset) => Math.min(Math.max(offset, 0), textNode.length);
    const range = new Range();
    range.setStart(textNode, clamp(start));
    range.setEnd(textNode, clamp(end));
    return range;
  }

  /** Return where that row is in the window. */
  boxOf(index) {
    return this.#spans[index]?.getBoundingClientRect();
  }

  /** Mark that row as the one at the caret, or none for -1. */
  markCurrent(index) {
    this.#currentSpan?.classList.remove("current");
    this.#currentSpan = this.#spans[index];
    this.#currentSpan?.classList.add("current");
  }

  /** Take the focus, put the caret at that offset in the whole text, and bring it into view. */
  moveCaretTo(offset) {
    this.field.focus({ preventScroll: true });
    this.field.setSelectionRange(offset, offset);
    this.scrollToCaret();
  }

  scrollToCaret() {
    const { index } = this.positionAtCaret();
    this.#spans[index]?.scrollIntoView({ block: "nearest" });
  }
}

function spanFor({ text, className = "", label }) {
  const span = element("span", { className }, text);
  if (label) span.dataset.label = label;
  return span;
}
