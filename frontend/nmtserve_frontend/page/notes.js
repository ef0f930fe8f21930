// What the user should know of a sentence: a label that stands on it, and a message while the caret is there.

import { $, onPress, setText } from "./dom.js";

const WARNINGS = {
  unrelated: ["Not translated", "The model only invented something, so this is left as it was."],
  other_language: ["Another language", "This is in another language, and left as it was."],
  cut_off: ["Cut off", "The translation was cut off."],
  looping: ["Repeats itself", "The translation repeats itself."],
  too_short: ["Too short", "Part of this may be missing."],
  too_long: ["Too long", "The translation may have additions."],
  altered: ["Check numbers and names", "A number or a name may have changed."],
  untranslated: ["Not translated", "This was left untranslated."],
  unknown_character: ["Letter missing", "A letter is missing from the translation."],
  low_confidence: ["Unsure", "The model is unsure of this."],
};
const EARLIER = ["Changed since your correction", "The source has changed since you corrected this to:"];

const notesOf = (row) => [
  ...(row.warnings ?? []).map((kind) => WARNINGS[kind] ?? [kind, kind]),
  ...(row.earlier ? [EARLIER] : []),
];

export const labelOf = (row) => (row.earlier || row.warnings?.length ? notesOf(row).at(-1)[0] : "");

export class Notes {
  #row;
  #next;

  constructor({ onUse, onDismiss, onGoTo }) {
    onPress($("use-earlier"), () => onUse(this.#row));
    onPress($("dismiss-earlier"), () => onDismiss(this.#row));
    onPress($("next-note"), () => onGoTo(this.#next));
  }

  show(rows, row) {
    const [noted, notes] = [rows.filter(labelOf), row ? notesOf(row) : []];
    [this.#row, this.#next] = [row, noted.find(({ starts }) => starts.target > row?.starts.target) ?? noted[0]];
    setText($("next-note"), `${noted.length} to check`);
    $("next-note").hidden = !noted.length;
    $("note").hidden = !notes.length;
    setText($("note-text"), notes.map(([, message]) => message).join(" "));
    $("earlier").hidden = !row?.earlier;
    setText($("earlier-text"), row?.earlier?.text ?? "");
  }
}
