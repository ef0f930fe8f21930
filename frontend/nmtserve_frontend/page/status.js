import { copyText } from "./clipboard.js";
import { byId, onPress, setEnabled, setText } from "./dom.js";
import { rowsOverlapping } from "./state/rows.js";

const MESSAGE_MS = 4000;
const LONG_TEXT_LENGTH = 2000; // characters; for a shorter text, the progress bar shows no share

/** The dock's progress bar and short messages, and Copy, which hands out only a translation that is up to date. */
export class StatusBar {
  #workspace;
  #isDone = false;
  #isStuck = false;
  #isCopyWaiting = false;
  #message = "";
  #messageTimer;

  constructor() {
    onPress(byId("copy"), () => {
      this.#isCopyWaiting = true;
      this.say("");
    });
    for (const type of ["copy", "cut"]) {
      byId("target").addEventListener(type, (event) => this.#refusePendingSelection(event));
    }
  }

  /** Show how far the translation is. It `isStuck` while a problem keeps it from being done. */
  render(workspace, { isDone, isStuck }) {
    this.#workspace = workspace;
    this.#isDone = isDone;
    this.#isStuck = isStuck;
    this.#refresh();
  }

  /** Show a message for a few seconds in place of the status. An empty one clears it. */
  say(message) {
    this.#message = message;
    clearTimeout(this.#messageTimer);
    if (message) this.#messageTimer = setTimeout(() => this.say(""), MESSAGE_MS);
    this.#refresh();
  }

  get #isWorking() {
    return !this.#isDone && !this.#isStuck;
  }

  #refresh() {
    if (this.#isCopyWaiting && !this.#isWorking) {
      this.#isCopyWaiting = false;
      this.#copy();
    }

    const hasSource = this.#workspace.input.source !== "";
    setText(byId("status"), this.#statusText());
    setEnabled(byId("copy"), hasSource && (this.#isDone || this.#isWorking));
    byId("target").ariaBusy = !this.#isDone;
    this.#renderProgress();
  }

  #statusText() {
    if (this.#message) return this.#message;
    if (this.#isDone) return "";
    if (this.#isStuck) return "Not up to date";
    return this.#isCopyWaiting ? "Will copy when done…" : "Translating…";
  }

  #renderProgress() {
    const progress = byId("progress");
    progress.hidden = !this.#isWorking;

    const sourceLength = this.#workspace.input.source.length;
    const share = sourceLength > LONG_TEXT_LENGTH ? this.#workspace.translatedLength / sourceLength : 0;
    if (share > 0) {
      progress.value = share;
    } else {
      progress.removeAttribute("value");
    }
  }

  async #copy() {
    if (!this.#isDone) {
      this.say("Nothing was copied.");
      return;
    }
    const isCopied = await copyText(this.#workspace.translation);
    this.say(isCopied ? "Copied" : "Not copied yet. Press Copy again.");
  }

  /** Cancel the browser's own copy or cut if the selection holds anything that is not up to date. */
  #refusePendingSelection(event) {
    const { selectionStart, selectionEnd } = event.target;
    const selectedRows = rowsOverlapping(this.#workspace.rows, selectionStart, selectionEnd);
    if (!selectedRows.some(({ isPending }) => isPending)) return;
    event.preventDefault();
    this.say("Not copied, as that part is not up to date.");
  }
}
