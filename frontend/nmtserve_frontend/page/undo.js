// One history for both editors. The browser's own would know nothing of completions and picked alternatives.

import { byId, onPress } from "./dom.js";
import { changeBetween, newEndOf } from "./state/changes.js";

const DIRECTION_BY_INPUT_TYPE = { historyUndo: "undo", historyRedo: "redo" };
const LATIN_LETTER = /^[a-z]$/i;

/** Lead the buttons, the shortcuts and the browser's menu to the workspace's history. `onChange` shows the result. */
export function listenForUndo(editors, workspace, onChange) {
  /** Undo or redo, and put the caret after what that has changed in the editor with the focus. */
  function travel(direction) {
    const editor = editors.find(({ hasFocus }) => hasFocus);
    const textBefore = editor?.field.value;
    if (direction === "undo") {
      workspace.undo();
    } else {
      workspace.redo();
    }
    onChange();

    if (!editor || editor.field.value === textBefore) return;
    editor.moveCaretTo(newEndOf(changeBetween(textBefore, editor.field.value)));
  }

  onPress(byId("undo"), () => travel("undo"));
  onPress(byId("redo"), () => travel("redo"));

  for (const { field } of editors) {
    field.addEventListener("compositionstart", () => workspace.history.beginStep());
    field.addEventListener("compositionend", () => workspace.history.endStep());
    field.addEventListener("beforeinput", (event) => {
      const direction = DIRECTION_BY_INPUT_TYPE[event.inputType];
      if (!direction) return;
      event.preventDefault();
      travel(direction);
    });
  }

  document.addEventListener("keydown", (event) => {
    const direction = directionOfShortcut(event);
    if (!direction) return;
    const usesBrowsersHistory = event.target.closest("dialog, #key-form") !== null;
    if (usesBrowsersHistory) return;
    event.preventDefault();
    travel(direction);
  });
}

/** Return "undo" for Ctrl+Z, "redo" for Ctrl+Shift+Z and Ctrl+Y, and else null. Cmd counts as Ctrl. */
function directionOfShortcut({ key, code, ctrlKey, metaKey, altKey, shiftKey }) {
  if (!(ctrlKey || metaKey) || altKey) return null;

  // On a keyboard with another alphabet, the key's place counts.
  const letter = LATIN_LETTER.test(key) ? key : code.replace("Key", "");
  switch (letter.toLowerCase()) {
    case "z":
      return shiftKey ? "redo" : "undo";
    case "y":
      return "redo";
    default:
      return null;
  }
}
