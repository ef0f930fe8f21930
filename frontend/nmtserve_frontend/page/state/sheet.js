// The page's state: a source, its translation sentence by sentence, and the user's corrections. It knows neither the
// browser nor the network.

import { changeBetween } from "./changes.js";
import * as corrections from "./corrections.js";
import { History } from "./history.js";
import * as pieces from "./pieces.js";
import { piecesOf } from "./reply.js";
import { completed, editsOf, hasSameMarkup, prefixOf } from "./typing.js";

const BLANK = { source: "", from: "auto", to: "", format: "text", glossary: "", corrections: [] };
const SETTINGS = ["from", "to", "format", "glossary"];
const TELLING_LENGTH = 20; // characters; once so many are translated, their language holds for the rest

export class Sheet {
  history = new History();
  #work; // all that is the user's; it is replaced, and never changed
  #pieces;
  #detected;
  #request; // the one under way, with the changes since
  #shown = {};
  #swap;

  constructor(saved) {
    this.#work = { ...BLANK, ...saved };
    this.startOver();
  }

  get work() {
    return this.#work;
  }

  get language() {
    return this.#work.from === "auto" ? this.#detected : this.#work.from;
  }

  get rows() {
    if (this.#shown.work !== this.#work || this.#shown.pieces !== this.#pieces) {
      const rows = corrections.rowsOf(pieces.placed(this.#pieces), this.#work.corrections, this.#work.to);
      this.#shown = { work: this.#work, pieces: this.#pieces, rows };
    }
    return this.#shown.rows;
  }

  get translation() {
    return this.rows.map(({ target }) => target).join("");
  }

  get isCurrent() {
    return !this.#pieces.some(({ due }) => due);
  }

  get translatedLength() {
    return this.#pieces.reduce((sum, { source, due }) => sum + (due ? 0 : source.length), 0);
  }

  type(source, caret) {
    if (source === this.#work.source) return;
    const change = changeBetween(this.#work.source, source, caret);
    if (/[\n\p{Sentence_Terminal}]/u.test(source[change.start - 1] ?? "")) this.history.endTyping();
    this.history.record(this.#work, "source", change);
    this.#become(
      { ...this.#work, source, corrections: corrections.afterChange(this.#work.corrections, change, source) },
      change,
    );
  }

  choose(settings) {
    this.history.record(this.#work);
    this.#become({ ...this.#work, ...settings });
  }

  // What is not the user's choice cannot be undone, and holds for the earlier steps too.
  adjust(settings) {
    this.history.past = this.history.past.map((work) => ({ ...work, ...settings }));
    this.#become({ ...this.#work, ...settings });
  }

  // The translation becomes the source. Swapping back at once gives the original, and not a round trip.
  swap() {
    const [before, source] = [this.#work, this.translation];
    if (this.#swap?.after === before) return this.choose(this.#swap.before);
    const whole = { start: 0, end: before.source.length, length: source.length };
    this.choose({
      source,
      from: before.to,
      to: this.language,
      corrections: corrections.afterChange(before.corrections, whole, source),
    });
    this.#swap = { before, after: this.#work };
  }

  undo() {
    this.#become(this.history.undo(this.#work));
  }

  redo() {
    this.#become(this.history.redo(this.#work));
  }

  startOver() {
    this.#pieces = pieces.untranslated(this.#work.source);
    this.#request = this.#detected = undefined;
  }

  // What to ask for next. Markup is sent whole, as a tag or a fence far away can decide what is text.
  ask(size) {
    const { source, from, format } = this.#work;
    const isAfresh = format !== "text" || (from === "auto" && this.translatedLength < TELLING_LENGTH);
    if (isAfresh) this.#pieces = pieces.allDue(this.#pieces);
    const range = pieces.dueRange(this.#pieces, source, format === "text" ? size : Infinity);
    const text = source.slice(range.start, range.end);
    return (this.#request = {
      text,
      from: isAfresh ? from : (this.language ?? from),
      range,
      pieces: this.#pieces,
      changes: [],
    });
  }

  // It counts for all that has not been changed meanwhile.
  answer(request, hypothesis, detected) {
    if (request !== this.#request) return;
    this.#request = undefined;
    this.#detected = detected ?? this.#detected;
    this.#pieces = pieces.afterAnswer(request.pieces, request.range, piecesOf(request.text, hypothesis));
    for (const [change, source] of request.changes) this.#pieces = pieces.afterChange(this.#pieces, change, source);
  }

  // Takes the whole translation as the user has left it. Returns null if that would change what is out of date, and
  // else what a completion needs, with a `prefix` if one is wanted.
  correct(translation, caret) {
    if (translation === this.translation) return {};
    const change = changeBetween(this.translation, translation, caret);
    const typed = translation.slice(change.start, change.start + change.length);
    const edits = editsOf(this.rows, change, typed);
    if (!edits.length || edits.some(({ row }) => row.kind === "changed")) return null;
    const index = this.rows.indexOf(edits[0].row);
    this.history.record(this.#work, "target", change);
    for (const { row, text, own } of edits) this.#write(row, text, own);
    const { kind, source, correction } = this.rows[index];
    const goesOn = correction && edits.length === 1 && kind === "sentence" && typed && !typed.includes("\n");
    return goesOn ? { id: correction.id, source, prefix: prefixOf(source, correction.text, correction.own) } : {};
  }

  // The row that a completion is for, unless it has changed since.
  rowFor({ id }) {
    return this.rows.find(({ correction }) => correction?.id === id);
  }

  // `finished` is the sentence as the model went on from the prefix.
  complete(completion, finished) {
    const row = this.rowFor(completion);
    if (!row || !hasSameMarkup(this.#work.format, row.target, finished)) return;
    this.#write(row, completed(completion.prefix, row.correction.own, finished), row.correction.own);
  }

  pick(row, text) {
    this.dismiss(row);
    this.#write(row, text, text.length);
  }

  dismiss(row) {
    this.choose({ corrections: this.#work.corrections.filter((each) => each !== row.earlier) });
  }

  #write(row, text, own) {
    this.#work = {
      ...this.#work,
      corrections: corrections.withCorrection(this.#work.corrections, row, this.#work.to, text, own),
    };
  }

  #become(work, change = changeBetween(this.#work.source, work.source)) {
    const before = this.#work;
    this.#work = work;
    if (SETTINGS.some((name) => work[name] !== before[name]) || !work.source) {
      this.startOver();
    } else if (work.source !== before.source) {
      this.#pieces = pieces.afterChange(this.#pieces, change, work.source);
      this.#request?.changes.push([change, work.source]);
    }
  }
}
