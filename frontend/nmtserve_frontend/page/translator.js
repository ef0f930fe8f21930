// Keeps the sheet's translation current, with one request at a time, and gets completions and alternatives for it.

import { call } from "./api.js";
import { nameOf } from "./languages.js";
import { persist, report, sleep } from "./problems.js";
import { hasSameMarkup } from "./state/typing.js";

const TYPING_PAUSE_MS = 300;
// Requests grow while they are answered quickly, so that a slow model shows progress and a fast one gets full batches.
const [SMALLEST, LARGEST, QUICK_MS] = [800, 12_800, 1500];
const MS_PER_CHARACTER = 2; // more patience for markup, which is sent whole
const COMPLETION_MS = 10_000;
const ALTERNATIVES = 6;

export class Translator {
  #running; // its AbortController
  #completions = new Set();

  // `idle` resolves once the translation may change under the user's hands.
  constructor(sheet, { glossaryFor, idle, onChange }) {
    Object.assign(this, { sheet, glossaryFor, idle, onChange });
  }

  get isDone() {
    return this.sheet.isCurrent && ![...this.#completions].some((each) => this.sheet.rowFor(each));
  }

  restart() {
    this.#running?.abort();
    this.#running = undefined;
    report("refusal", null);
    this.update();
  }

  // Typing does not end a request, as most of its answer still holds.
  async update({ isTyping = false } = {}) {
    if (this.#running) return;
    const { signal } = (this.#running = new AbortController());
    let [size, typed] = [SMALLEST, isTyping];
    try {
      while (!this.sheet.isCurrent) {
        if (typed) await sleep(TYPING_PAUSE_MS);
        const [began, { source, format }] = [performance.now(), this.sheet.work];
        const extraMs = format === "text" ? 0 : MS_PER_CHARACTER * source.length;
        await persist("translation", (own) => this.#step(size, own), { signal, extraMs }).catch((error) => {
          if (signal.aborted || source === this.sheet.work.source) throw error;
        });
        size = Math.min(Math.max(size * (performance.now() - began < QUICK_MS ? 2 : 0.5), SMALLEST), LARGEST);
        typed = source !== this.sheet.work.source;
        if (!typed) report("refusal", null);
        this.onChange();
      }
      report("refusal", null);
    } catch (error) {
      if (signal.aborted) return;
      report("refusal", error);
    }
    if (!signal.aborted) this.#running = undefined;
  }

  // With what the sheet's `correct` returned. If this throws, the correction stands as it was typed.
  async complete(completion) {
    this.#completions.add(completion);
    try {
      await sleep(TYPING_PAUSE_MS);
      if (!this.sheet.rowFor(completion)) return;
      // In plain text, tags are kept as placeholders are.
      const item = { text: completion.source, target_prefix: completion.prefix };
      const [{ text }] = await this.#sentence(item, { format: "text" }, AbortSignal.timeout(COMPLETION_MS));
      await this.idle();
      this.sheet.complete(completion, text);
    } finally {
      this.#completions.delete(completion);
      this.onChange();
    }
  }

  async alternatives({ source, machine }, signal) {
    const { format } = this.sheet.work;
    const ask = (own) => this.#sentence({ text: source }, { format, n_best: ALTERNATIVES }, own);
    const hypotheses = await persist("alternatives", ask, { signal });
    return hypotheses.map(({ text }) => text).filter((text) => hasSameMarkup(format, text, machine));
  }

  async #step(size, signal) {
    signal.throwIfAborted();
    if (this.sheet.isCurrent) return;
    const [request, { to, format }] = [this.sheet.ask(size), this.sheet.work];
    if (!request.text.trim()) return this.sheet.answer(request, { text: request.text });
    const config = { source: request.from, format, align: true, align_sentences: true, n_best: 1 };
    const { tgt, detected: [detected] = [] } = await this.#translate({ text: request.text }, config, signal);
    const [[hypothesis]] = tgt;
    if (detected && !hypothesis.sentences && /\p{L}/u.test(request.text)) {
      throw Object.assign(new Error(`This text seems to be in ${nameOf(to)} already.`), { status: 400 });
    }
    await this.idle();
    this.sheet.answer(request, hypothesis, detected);
  }

  async #sentence(item, config, signal) {
    const whole = { source: this.sheet.language, split_lines: false, align: false, n_best: 1, ...config };
    return (await this.#translate(item, whole, signal)).tgt[0];
  }

  #translate(item, config, signal) {
    const { to } = this.sheet.work;
    const options = { config: { ...config, target: to, glossary_id: this.glossaryFor(config.source, to)?.id } };
    return call("translate", { body: { src: [item], options }, signal });
  }
}
