import { byId, setText } from "./dom.js";

/** Follows the caret and the pointer: marks the sentence on both sides, and highlights the words that are aligned. */
export class Highlighter {
  #editors;
  #onCaretMove;
  #activeEditor; // the one that had the focus last
  #rows = [];

  /** `onCaretMove` gets the row at the caret, if there is one. */
  constructor(editors, onCaretMove) {
    this.#editors = editors;
    this.#onCaretMove = onCaretMove;
    this.#activeEditor = editors[0];

    for (const editor of editors) {
      editor.field.addEventListener("mousemove", ({ clientX, clientY }) => {
        this.#highlightAligned(editor, editor.positionAtPoint(clientX, clientY));
      });
      editor.field.addEventListener("mouseleave", () => this.#highlight([]));
      editor.field.addEventListener("focus", () => {
        this.#activeEditor = editor;
        this.render(this.#rows);
      });
    }
    document.addEventListener("selectionchange", () => {
      if (this.#activeEditor.hasFocus) this.render(this.#rows);
    });
    addEventListener("scroll", () => this.#renderCounterpart());
    publishDockHeight();
  }

  render(rows) {
    this.#rows = rows;
    const position = this.#activeEditor.positionAtCaret();
    const hasSeveralSentences = rows.filter(({ kind }) => kind !== "gap").length > 1;
    for (const editor of this.#editors) editor.markCurrent(hasSeveralSentences ? position.index : -1);

    if (this.#activeEditor.hasFocus) {
      this.#highlightAligned(this.#activeEditor, position);
    } else {
      this.#highlight([]);
    }
    this.#onCaretMove(rows[position.index]);
    this.#renderCounterpart();
  }

  /** Scroll to the caret's sentence. It waits two frames, so that a dock which has just grown has been measured. */
  scrollToCaret() {
    requestAnimationFrame(() => {
      requestAnimationFrame(() => this.#activeEditor.scrollToCaret());
    });
  }

  /**
   * Show the other side of the caret's sentence in the dock, if that side is out of view.
   *
   * The sides drift apart in a long text, and on a phone one is below the other.
   */
  #renderCounterpart() {
    const { index } = this.#activeEditor.positionAtCaret();
    const row = this.#rows[index];
    const otherEditor = this.#editors.find((editor) => editor !== this.#activeEditor);

    const counterpart = byId("counterpart");
    counterpart.hidden = row?.kind !== "sentence" || isInView(otherEditor.boxOf(index));
    counterpart.lang = otherEditor.field.lang;
    setText(counterpart, row?.[otherEditor.side] ?? "");
  }

  /** Highlight the word at a position in one editor, and the words that are aligned to it in the other. */
  #highlightAligned({ side }, { index, offset }) {
    const links = linksAt(this.#rows[index]?.links ?? [], side, offset);
    const ranges = links.flatMap((link) => this.#editors.map((editor) => editor.rangeIn(index, link[editor.side])));
    this.#highlight(ranges);
  }

  #highlight(ranges) {
    CSS.highlights?.set("aligned", new Highlight(...ranges));
  }
}

/** Return the links whose word on that side holds the offset, or else ends at it, as a caret may stand there. */
function linksAt(links, side, offset) {
  const inside = [];
  const atEnd = [];
  for (const link of links) {
    const [start, end] = link[side];
    if (start <= offset && offset < end) inside.push(link);
    if (offset === end) atEnd.push(link);
  }
  return inside.length > 0 ? inside : atEnd;
}

/** Return whether the box lies between the top of the window and the dock, as that is without the counterpart. */
function isInView(box) {
  const dockTop = byId("dock").getBoundingClientRect().top + byId("counterpart").offsetHeight;
  return box.top >= 0 && box.bottom <= dockTop;
}

/** Keep the dock's height in a CSS variable, so that scrolling leaves the caret clear of it. */
function publishDockHeight() {
  const dock = byId("dock");
  const observer = new ResizeObserver(() => {
    document.documentElement.style.setProperty("--dock-height", `${dock.offsetHeight}px`);
  });
  observer.observe(dock);
}
