const MAX_STEPS = 200;

/** Undo and redo, over whole states. Keystrokes in a row are one step. */
export class History {
  #past = [];
  #future = [];
  #typing = null; // { side, caret } after a keystroke that the next may continue
  #compoundStep = null; // { isRecorded } while several changes count as one

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Start a step. Call it with the state before a change that is not typing. */
  record(state) {
    this.#noteChange(state, { continuesStep: false });
    this.endTyping();
  }

  /** Start a step, unless the change continues the typing on that side. Call it with the state before the change. */
  recordTyping(state, side, change) {
    const insertsOneAtMost = change.newLength <= 1;
    const deletesOneAtMost = change.end - change.start <= 1;
    const isAtCaret = this.#typing?.side === side && [change.start, change.end].includes(this.#typing.caret);
    this.#noteChange(state, { continuesStep: insertsOneAtMost && deletesOneAtMost && isAtCaret });
    this.#typing = insertsOneAtMost ? { side, caret: change.start + change.newLength } : null;
  }

  /** Make the next keystroke start a step. */
  endTyping() {
    this.#typing = null;
  }

  /** Count all changes as one step until `endStep`, as while an input method composes a word. */
  beginStep() {
    this.#compoundStep = { isRecorded: false };
  }

  endStep() {
    this.#compoundStep = null;
  }

  /** Return the state before the last step, or the given present one if there is none. */
  undo(state) {
    return this.#travel(state, { from: this.#past, to: this.#future });
  }

  /** Return the state after the last step that was undone, or the given present one if there is none. */
  redo(state) {
    return this.#travel(state, { from: this.#future, to: this.#past });
  }

  /** Replace each earlier state by what the function makes of it. */
  rewritePast(rewrite) {
    this.#past = this.#past.map(rewrite);
  }

  #noteChange(state, { continuesStep }) {
    if (!continuesStep && !this.#compoundStep?.isRecorded) {
      this.#past = [...this.#past, state].slice(-MAX_STEPS);
    }
    if (this.#compoundStep) this.#compoundStep.isRecorded = true;
    this.#future = [];
  }

  #travel(state, { from, to }) {
    this.endTyping();
    if (from.length === 0) return state;
    to.push(state);
    return from.pop();
  }
}
