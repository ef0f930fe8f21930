// One history for both sides. The browser's own would know nothing of completions and picks.

import { $, onPress } from "./dom.js";
import { changeBetween } from "./state/changes.js";

// `travel` takes "undo" or "redo", and shows the result.
export function listenForUndo(editors, history, travel) {
  function go(direction) {
    const editor = editors.find(({ field }) => field === document.activeElement);
    const before = editor?.field.value;
    travel(direction);
    if (before === editor?.field.value) return;
    const { start, length } = changeBetween(before, editor.field.value);
    editor.goTo(start + length);
  }

  for (const direction of ["undo", "redo"]) onPress($(direction), () => go(direction));
  for (const { field } of editors) {
    field.addEventListener("compositionstart", () => history.beginStep());
    field.addEventListener("compositionend", () => history.endStep());
    field.addEventListener("beforeinput", (event) => {
      if (!event.inputType.startsWith("history")) return;
      event.preventDefault();
      go(event.inputType === "historyUndo" ? "undo" : "redo");
    });
  }
  document.addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || event.target.closest("dialog, #key-form")) return;
    // On a keyboard with another alphabet, the key's place counts.
    const letter = (/^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
    if (letter !== "z" && letter !== "y") return;
    event.preventDefault();
    go(letter === "y" || event.shiftKey ? "redo" : "undo");
  });
}
