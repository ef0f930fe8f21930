// Undo and redo, over whole states. Keystrokes in a row are one step.

const MOST_STEPS = 200;

export class History {
  past = [];
  future = [];
  #typing = null;
  #step = null; // one that has several changes

  // Called with the state before each change. Typing also names its side and its change.
  record(state, side, change) {
    const isKeystroke = side && change.length <= 1 && change.end - change.start <= 1;
    const goesOn =
      isKeystroke && this.#typing?.side === side && [change.start, change.end].includes(this.#typing.caret);
    if (!goesOn && !this.#step?.isRecorded) this.past = [...this.past.slice(1 - MOST_STEPS), state];
    if (this.#step) this.#step.isRecorded = true;
    this.future = [];
    this.#typing = side && change.length <= 1 ? { side, caret: change.start + change.length } : null;
  }

  undo(state) {
    return this.#move(this.past, this.future, state);
  }

  redo(state) {
    return this.#move(this.future, this.past, state);
  }

  beginStep() {
    this.#step = {};
  }

  endStep() {
    this.#step = null;
  }

  endTyping() {
    this.#typing = null;
  }

  #move(from, to, state) {
    this.endTyping();
    if (!from.length) return state;
    to.push(state);
    return from.pop();
  }
}
