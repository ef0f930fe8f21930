import { byId, element, onPress, setEnabled, setText } from "./dom.js";
import { wordDifferences } from "./state/changes.js";

const TAG_BY_KIND = { same: "span", added: "ins", removed: "del" };

/** The list of other translations of one sentence, with the differences marked. Nothing changes until one is picked. */
export class Alternatives {
  #find;
  #onListed;
  #onPick;
  #row;
  #sentenceKey; // identifies the sentence and the settings that the list is for
  #controller; // aborts the request; there is one while the list is open

  /**
   * @param {object} callbacks
   * @param {(row: Row, signal: AbortSignal) => Promise<string[]>} callbacks.find - Gets a sentence's translations.
   * @param {() => void} callbacks.onListed
   * @param {(row: Row, text: string) => void} callbacks.onPick
   */
  constructor({ find, onListed, onPick }) {
    this.#find = find;
    this.#onListed = onListed;
    this.#onPick = onPick;

    onPress(byId("find-alternatives"), () => {
      if (this.#isOpen) {
        this.#close();
      } else {
        this.#open();
      }
    });
    byId("dock").addEventListener("keydown", ({ key }) => {
      if (key !== "Escape" || !this.#isOpen) return;
      this.#close();
      byId("find-alternatives").focus();
    });
  }

  /** Follow the row at the caret, if there is one. The list closes when it no longer fits. */
  render(row, { to, format, glossary }) {
    const sentenceKey = row
      ? JSON.stringify([row.starts.source, row.source, row.target, to, format, glossary])
      : undefined;
    if (sentenceKey !== this.#sentenceKey) this.#close();
    this.#row = row;
    this.#sentenceKey = sentenceKey;

    setEnabled(byId("find-alternatives"), row?.kind === "sentence");
    byId("alternatives-list").lang = to;
  }

  get #isOpen() {
    return this.#controller !== undefined;
  }

  async #open() {
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    this.#renderList("Looking for alternatives…");
    try {
      const found = await this.#find(this.#row, signal);
      const candidates = new Set([this.#row.machineTarget, ...found]);
      candidates.delete(this.#row.target);
      if (candidates.size > 0) {
        this.#renderList("Pick one for this sentence:", [...candidates]);
      } else {
        this.#renderList("The model has no other translation of this sentence.");
      }
      byId("alternatives-list").querySelector("button")?.focus();
      this.#onListed();
    } catch (error) {
      if (!signal.aborted) this.#renderList(error.message);
    }
  }

  #close() {
    this.#controller?.abort();
    this.#controller = undefined;
    this.#renderList("");
  }

  #renderList(heading, texts = []) {
    byId("alternatives-list").replaceChildren(...texts.map((text) => this.#itemFor(text)));
    setText(byId("alternatives-heading"), heading);
    byId("alternatives").hidden = !this.#isOpen;
    byId("find-alternatives").setAttribute("aria-expanded", this.#isOpen);
  }

  #itemFor(text) {
    const runs = wordDifferences(this.#row.target, text).map((run) => element(TAG_BY_KIND[run.kind], {}, run.text));
    const onclick = () => this.#onPick(this.#row, text);
    const button = element("button", { dir: "auto", ariaLabel: text, onclick }, ...runs);
    return element("li", {}, button);
  }
}
