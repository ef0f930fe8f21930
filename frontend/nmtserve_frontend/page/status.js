// The sign of work, short confirmations, and Copy, which hands out only what is current.

import { copyText } from "./clipboard.js";
import { $, onPress, setEnabled, setText } from "./dom.js";
import { rowsIn } from "./state/typing.js";

const MESSAGE_MS = 4000;
const LONG_TEXT = 2000; // characters

export class Status {
  #state;
  #message = "";
  #timer;
  #wantsCopy = false;

  constructor() {
    onPress($("copy"), () => {
      this.#wantsCopy = true;
      this.say("");
    });
    for (const type of ["copy", "cut"]) $("target").addEventListener(type, (event) => this.#refuseStale(event));
  }

  show(sheet, isDone, isStuck) {
    this.#state = [sheet, isDone, isStuck];
    const [isWorking, { length }] = [!isDone && !isStuck, sheet.work.source];
    if (this.#wantsCopy && !isWorking) {
      this.#wantsCopy = false;
      if (!isDone) return this.say("Nothing was copied.");
      copyText(sheet.translation).then((isCopied) =>
        this.say(isCopied ? "Copied" : "Not copied yet. Press Copy again."),
      );
    }
    const state = isDone ? "" : isStuck ? "Not up to date" : this.#wantsCopy ? "Will copy when done…" : "Translating…";
    setText($("status"), this.#message || state);
    setEnabled($("copy"), length > 0 && (isDone || isWorking));
    $("target").ariaBusy = !isDone;
    $("progress").hidden = !isWorking;
    if (length > LONG_TEXT && sheet.translatedLength) $("progress").value = sheet.translatedLength / length;
    else $("progress").removeAttribute("value");
  }

  say(message) {
    this.#message = message;
    clearTimeout(this.#timer);
    if (message) this.#timer = setTimeout(() => this.say(""), MESSAGE_MS);
    this.show(...this.#state);
  }

  #refuseStale(event) {
    const [[{ rows }], { selectionStart, selectionEnd }] = [this.#state, event.target];
    if (!rowsIn(rows, selectionStart, selectionEnd).some(({ due }) => due)) return;
    event.preventDefault();
    this.say("Not copied, as that part is not up to date.");
  }
}
