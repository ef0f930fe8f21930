// The page's state. Nothing in this folder knows the browser or the network, so all of it runs in Node.
//
// A `Workspace` holds the source as segments with their translations (segments.js), and the user's corrections
// (corrections.js). rows.js joins the two for display. changes.js finds what an edit replaced, boundaries.js how far
// that reaches in the source, and typing.js what it means in the translation. reply.js reads the server's replies, and
// history.js does undo and redo.

import { changeBetween, newEndOf } from "./changes.js";
import { correctionsAfterChange, withCorrection } from "./corrections.js";
import { History } from "./history.js";
import { segmentsOf } from "./reply.js";
import { rowsOf } from "./rows.js";
import { asPending, pendingRange, segmentsAfterChange, segmentsAfterReply, staleSegments } from "./segments.js";
import { completedText, completionPrefix, hasSameMarkup, rowEditsOf } from "./typing.js";

/**
 * All that the user has typed or chosen. It is replaced on each change, and never modified.
 *
 * It is what undo restores, and it is kept in the session storage, under these names.
 *
 * @typedef {object} Input
 * @property {string} source
 * @property {string} from - The source language, or "auto".
 * @property {string} to - The target language.
 * @property {"text" | "html" | "markdown"} format
 * @property {string} glossary - The id of a stored glossary, or "".
 * @property {Correction[]} corrections
 */

/**
 * A request for the model to finish a sentence that the user is correcting.
 *
 * @typedef {object} Completion
 * @property {number} id - That of the correction.
 * @property {string} source
 * @property {string} prefix - What the model is to go on from, or "" if it has nothing to add.
 */

const EMPTY_INPUT = { source: "", from: "auto", to: "", format: "text", glossary: "", corrections: [] };
const SETTINGS = ["from", "to", "format", "glossary"];
const DETECTION_LENGTH = 20; // characters; once so many are translated, their language holds for the rest
const ENDS_UNDO_STEP = /[\n\p{Sentence_Terminal}]/u;

/** A source text, its translation sentence by sentence, and the user's corrections. */
export class Workspace {
  history = new History();
  #input;
  #segments;
  #detectedLanguage;
  #request; // the one under way, with the changes of the source since
  #rowCache = {};
  #lastSwap; // the inputs { before, after } it

  /** @param {Input} [savedInput] */
  constructor(savedInput) {
    this.#input = { ...EMPTY_INPUT, ...savedInput };
    this.discardTranslation();
  }

  get input() {
    return this.#input;
  }

  /** Return the language that was chosen or detected, if there is one yet. */
  get sourceLanguage() {
    return this.#input.from === "auto" ? this.#detectedLanguage : this.#input.from;
  }

  /** Return the segments as they are shown, with the corrections applied. */
  get rows() {
    const input = this.#input;
    const segments = this.#segments;
    if (this.#rowCache.input !== input || this.#rowCache.segments !== segments) {
      this.#rowCache = { input, segments, rows: rowsOf(segments, input.corrections, input.to) };
    }
    return this.#rowCache.rows;
  }

  get translation() {
    return this.rows.map(({ target }) => target).join("");
  }

  /** Return whether nothing has to go to the server. */
  get isCurrent() {
    return !this.#segments.some(({ isPending }) => isPending);
  }

  /** Return how many characters of the source have a current translation. */
  get translatedLength() {
    let length = 0;
    for (const segment of this.#segments) {
      if (!segment.isPending) length += segment.source.length;
    }
    return length;
  }

  // The source and the settings

  /** Take the whole source as the user has left it. */
  editSource(source, caret) {
    if (source === this.#input.source) return;
    const change = changeBetween(this.#input.source, source, caret);
    const characterBefore = source[change.start - 1] ?? "";
    if (ENDS_UNDO_STEP.test(characterBefore)) this.history.endTyping();
    this.history.recordTyping(this.#input, "source", change);

    const corrections = correctionsAfterChange(this.#input.corrections, change, source);
    this.#setInput({ ...this.#input, source, corrections }, change);
  }

  /** Change some fields of the input, as one step that can be undone. */
  choose(fields) {
    this.history.record(this.#input);
    this.#setInput({ ...this.#input, ...fields });
  }

  /** Change settings that are not the user's choice. That cannot be undone, and holds for the earlier steps too. */
  impose(settings) {
    this.history.rewritePast((input) => ({ ...input, ...settings }));
    this.#setInput({ ...this.#input, ...settings });
  }

  /** Make the translation the source. Swapping back at once gives the original, and not a round trip. */
  swapLanguages() {
    const before = this.#input;
    if (this.#lastSwap?.after === before) {
      this.choose(this.#lastSwap.before);
      return;
    }

    const source = this.translation;
    const wholeText = { start: 0, end: before.source.length, newLength: source.length };
    const corrections = correctionsAfterChange(before.corrections, wholeText, source);
    this.choose({ source, from: before.to, to: this.sourceLanguage, corrections });
    this.#lastSwap = { before, after: this.#input };
  }

  undo() {
    this.#setInput(this.history.undo(this.#input));
  }

  redo() {
    this.#setInput(this.history.redo(this.#input));
  }

  /** Replace the input, and mark what must be translated again because of that. */
  #setInput(input, change = changeBetween(this.#input.source, input.source)) {
    const before = this.#input;
    this.#input = input;

    const hasOtherSettings = SETTINGS.some((name) => input[name] !== before[name]);
    if (hasOtherSettings || input.source === "") {
      this.discardTranslation();
    } else if (input.source !== before.source) {
      this.#segments = segmentsAfterChange(this.#segments, change, input.source);
      this.#request?.laterEdits.push({ change, source: input.source });
    }
  }

  // Requests and replies

  /** Make all of the source pending, and ignore the reply to any request under way. The corrections stay. */
  discardTranslation() {
    this.#segments = staleSegments(this.#input.source);
    this.#request = undefined;
    this.#detectedLanguage = undefined;
  }

  /**
   * Return the `text` to translate next, of about `size` characters, and the language to translate it `from`.
   *
   * Markup is sent whole, as a tag or a fence far away can decide what is text.
   */
  nextRequest(size) {
    const { source, from, format } = this.#input;
    const isMarkup = format !== "text";
    const needsDetection = from === "auto" && this.translatedLength < DETECTION_LENGTH;
    const startsAfresh = isMarkup || needsDetection;
    if (startsAfresh) this.#segments = this.#segments.map(asPending);

    const range = pendingRange(this.#segments, source, isMarkup ? Infinity : size);
    this.#request = {
      text: source.slice(range.start, range.end),
      from: startsAfresh ? from : (this.sourceLanguage ?? from),
      range,
      segments: this.#segments,
      laterEdits: [],
    };
    return this.#request;
  }

  /** Take in the server's reply to a request. It counts for all that has not been edited meanwhile. */
  applyReply(request, hypothesis, detectedLanguage) {
    if (request !== this.#request) return;
    this.#request = undefined;
    this.#detectedLanguage = detectedLanguage ?? this.#detectedLanguage;

    // Go back to the segments as they were at the request, and replay the edits since.
    this.#segments = segmentsAfterReply(request.segments, request.range, segmentsOf(request.text, hypothesis));
    for (const { change, source } of request.laterEdits) {
      this.#segments = segmentsAfterChange(this.#segments, change, source);
    }
  }

  // Corrections

  /**
   * Take the whole translation as the user has left it, unless that would change a stale segment.
   *
   * @returns {{isAccepted: boolean, completion?: Completion}} There is a completion if the user typed in one sentence.
   */
  editTranslation(translation, caret) {
    if (translation === this.translation) return { isAccepted: true };
    const change = changeBetween(this.translation, translation, caret);
    const typed = translation.slice(change.start, newEndOf(change));
    const edits = rowEditsOf(this.rows, change, typed);
    if (edits.length === 0 || edits.some(({ row }) => row.kind === "stale")) return { isAccepted: false };

    const firstIndex = this.rows.indexOf(edits[0].row);
    this.history.recordTyping(this.#input, "target", change);
    for (const { row, text, userLength } of edits) this.#setCorrection(row, text, userLength);

    const { kind, correction } = this.rows[firstIndex];
    const isInOneSentence = edits.length === 1 && kind === "sentence";
    const hasTypedWords = typed !== "" && !typed.includes("\n");
    if (!correction || !isInOneSentence || !hasTypedWords) return { isAccepted: true };
    const completion = { id: correction.id, source: correction.source, prefix: completionPrefix(correction) };
    return { isAccepted: true, completion };
  }

  /** Return the row that a completion is for, unless that has changed since. */
  rowFor(completion) {
    return this.rows.find(({ correction }) => correction?.id === completion.id);
  }

  /** Take in the sentence as the model went on from the prefix, unless it comes too late or has other markup. */
  applyCompletion(completion, hypothesis) {
    const row = this.rowFor(completion);
    if (!row || !hasSameMarkup(this.#input.format, row.target, hypothesis)) return;
    const userLength = row.correction.own;
    this.#setCorrection(row, completedText(completion.prefix, userLength, hypothesis), userLength);
  }

  /** Replace the row's translation with a text that the user has picked, as one step that can be undone. */
  pick(row, text) {
    this.dismissOutdatedCorrection(row);
    this.#setCorrection(row, text, text.length);
  }

  dismissOutdatedCorrection(row) {
    const corrections = this.#input.corrections.filter((correction) => correction !== row.outdatedCorrection);
    this.choose({ corrections });
  }

  #setCorrection(row, text, userLength) {
    const corrections = withCorrection(this.#input.corrections, row, { language: this.#input.to, text, userLength });
    this.#input = { ...this.#input, corrections };
  }
}
