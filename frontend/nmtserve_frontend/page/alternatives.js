// Other translations of one sentence, with what differs from the one on display. Nothing changes until one is picked.

import { $, element, onPress, setEnabled, setText } from "./dom.js";
import { wordDifferences } from "./state/changes.js";

const TAGS = { same: "span", added: "ins", removed: "del" };

export class Alternatives {
  #row;
  #sentence; // names the one that the list is for
  #asking;

  constructor({ find, onList, onPick }) {
    Object.assign(this, { find, onList, onPick });
    onPress($("find-alternatives"), () => (this.#asking ? this.#close() : this.#open()));
    $("dock").addEventListener("keydown", ({ key }) => {
      if (key !== "Escape" || !this.#asking) return;
      this.#close();
      $("find-alternatives").focus();
    });
  }

  show(row, { to, format, glossary }) {
    const sentence = row && JSON.stringify([row.starts.source, row.source, row.target, to, format, glossary]);
    if (sentence !== this.#sentence) this.#close();
    [this.#row, this.#sentence] = [row, sentence];
    setEnabled($("find-alternatives"), row?.kind === "sentence");
    $("alternatives-list").lang = to;
  }

  async #open() {
    const { signal } = (this.#asking = new AbortController());
    this.#list([], "Looking for alternatives…");
    try {
      const found = await this.find(this.#row, signal);
      const texts = [...new Set([this.#row.machine, ...found])].filter((text) => text !== this.#row.target);
      this.#list(
        texts,
        texts.length ? "Pick one for this sentence:" : "The model has no other translation of this sentence.",
      );
      $("alternatives-list").querySelector("button")?.focus();
      this.onList();
    } catch (error) {
      if (!signal.aborted) this.#list([], error.message);
    }
  }

  #close() {
    this.#asking?.abort();
    this.#asking = undefined;
    this.#list([], "");
  }

  #list(texts, heading) {
    const items = texts.map((text) => {
      const runs = wordDifferences(this.#row.target, text).map((run) => element(TAGS[run.kind], {}, run.text));
      return element(
        "li",
        {},
        element("button", { dir: "auto", ariaLabel: text, onclick: () => this.onPick(this.#row, text) }, ...runs),
      );
    });
    $("alternatives-list").replaceChildren(...items);
    setText($("alternatives-heading"), heading);
    $("alternatives").hidden = !this.#asking;
    $("find-alternatives").setAttribute("aria-expanded", Boolean(this.#asking));
  }
}
