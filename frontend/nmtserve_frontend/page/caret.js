// Follows the caret and the pointer: marks the sentence on both sides, and lights up the words that are aligned.

import { $, setText } from "./dom.js";

export class Caret {
  #rows = [];
  #editors;
  #active; // the editor that had the focus last

  // `onMove` gets the row at the caret.
  constructor(editors, onMove) {
    [this.#editors, [this.#active], this.onMove] = [editors, editors, onMove];
    for (const editor of editors) {
      editor.field.addEventListener("mousemove", ({ clientX, clientY }) =>
        this.#light(editor, editor.atPoint(clientX, clientY)),
      );
      editor.field.addEventListener("mouseleave", () => this.#light(editor));
      editor.field.addEventListener("focus", () => {
        this.#active = editor;
        this.show(this.#rows);
      });
    }
    document.addEventListener(
      "selectionchange",
      () => document.activeElement === this.#active.field && this.show(this.#rows),
    );
    addEventListener("scroll", () => this.#showCounterpart());
    new ResizeObserver(() => {
      document.documentElement.style.setProperty("--dock", `${$("dock").offsetHeight}px`);
    }).observe($("dock"));
  }

  show(rows) {
    this.#rows = rows;
    const [place, hasSeveral] = [this.#active.atCaret(), rows.filter(({ kind }) => kind !== "gap").length > 1];
    for (const editor of this.#editors) editor.mark(hasSeveral ? place.index : -1);
    this.#light(this.#active, document.activeElement === this.#active.field ? place : undefined);
    this.onMove(rows[place.index]);
    this.#showCounterpart();
  }

  reveal() {
    requestAnimationFrame(() => requestAnimationFrame(() => this.#active.reveal())); // once the dock has been measured
  }

  // The sides drift apart in a long text, and on a phone one is below the other.
  #showCounterpart() {
    const [{ index }, other] = [this.#active.atCaret(), this.#otherThan(this.#active)];
    const [row, box] = [this.#rows[index], other.boxOf(index)];
    const dockTop = $("dock").getBoundingClientRect().top + $("counterpart").offsetHeight;
    $("counterpart").hidden = row?.kind !== "sentence" || (box.top >= 0 && box.bottom <= dockTop);
    $("counterpart").lang = other.field.lang;
    setText($("counterpart"), row?.[other.side] ?? "");
  }

  #light(editor, { index, offset } = {}) {
    const [links, { side }] = [this.#rows[index]?.links ?? [], editor];
    const atOffset = (margin) => links.filter((link) => link[side][0] <= offset && offset < link[side][1] + margin);
    const lit = atOffset(0).length ? atOffset(0) : atOffset(1); // a caret may stand at a word's end
    const ranges = lit.flatMap((link) => this.#editors.map((each) => each.range(index, link[each.side])));
    CSS.highlights?.set("aligned", new Highlight(...ranges));
  }

  #otherThan(editor) {
    return this.#editors.find((each) => each !== editor);
  }
}
