// What the user should know of a sentence: a label that stands on it, and a message while the caret is there.

import { byId, onPress, setText } from "./dom.js";

const NOTE_BY_WARNING = {
  unrelated: { label: "Not translated", message: "The model only invented something, so this is left as it was." },
  other_language: { label: "Another language", message: "This is in another language, and left as it was." },
  cut_off: { label: "Cut off", message: "The translation was cut off." },
  looping: { label: "Repeats itself", message: "The translation repeats itself." },
  too_short: { label: "Too short", message: "Part of this may be missing." },
  too_long: { label: "Too long", message: "The translation may have additions." },
  altered: { label: "Check numbers and names", message: "A number or a name may have changed." },
  lost_phrase: { label: "Phrase missing", message: "The words of a link or other formatting may be missing." },
  untranslated: { label: "Not translated", message: "This was left untranslated." },
  unknown_character: { label: "Letter missing", message: "A letter is missing from the translation." },
  low_confidence: { label: "Unsure", message: "The model is unsure of this." },
};
const OUTDATED_CORRECTION_NOTE = {
  label: "Changed since your correction",
  message: "The source has changed since you corrected this to:",
};

/** Return the label of the row's last note, or "" if it has none. */
export function labelOf(row) {
  return hasNotes(row) ? notesOf(row).at(-1).label : "";
}

function hasNotes(row) {
  return row.outdatedCorrection !== undefined || row.warnings?.length > 0;
}

function notesOf(row) {
  const warnings = row.warnings ?? [];
  const notes = warnings.map((kind) => NOTE_BY_WARNING[kind] ?? { label: kind, message: kind });
  if (row.outdatedCorrection) notes.push(OUTDATED_CORRECTION_NOTE);
  return notes;
}

/** The dock's message about the sentence at the caret, and its button that goes to the next sentence with a note. */
export class Notes {
  #rowAtCaret;
  #nextRow;

  /** Each callback gets a row: to use its outdated correction, to dismiss that, or to move the caret there. */
  constructor({ onUse, onDismiss, onGoTo }) {
    onPress(byId("use-outdated-correction"), () => onUse(this.#rowAtCaret));
    onPress(byId("dismiss-outdated-correction"), () => onDismiss(this.#rowAtCaret));
    onPress(byId("next-note"), () => onGoTo(this.#nextRow));
  }

  render(rows, rowAtCaret) {
    this.#rowAtCaret = rowAtCaret;

    const rowsWithNotes = rows.filter(hasNotes);
    const caretRowStart = rowAtCaret?.starts.target ?? -1;
    this.#nextRow = rowsWithNotes.find((row) => row.starts.target > caretRowStart) ?? rowsWithNotes[0];
    setText(byId("next-note"), `${rowsWithNotes.length} to check`);
    byId("next-note").hidden = rowsWithNotes.length === 0;

    const notes = rowAtCaret ? notesOf(rowAtCaret) : [];
    byId("note").hidden = notes.length === 0;
    setText(byId("note-text"), notes.map(({ message }) => message).join(" "));

    const outdatedCorrection = rowAtCaret?.outdatedCorrection;
    byId("outdated-correction").hidden = !outdatedCorrection;
    setText(byId("outdated-correction-text"), outdatedCorrection?.text ?? "");
  }
}
