import { call, HttpError } from "./api.js";
import { languageName } from "./languages.js";
import { clearProblem, hasProblem, reportProblem } from "./problems.js";
import { sleep, withRetries } from "./retries.js";
import { hasSameMarkup } from "./state/typing.js";

// Requests grow while they are answered quickly, so that a slow model shows progress and a fast one gets full batches.
const MIN_REQUEST_SIZE = 800; // characters
const MAX_REQUEST_SIZE = 12_800;
const QUICK_REPLY_MS = 1500;

const TYPING_PAUSE_MS = 300;
const MARKUP_MS_PER_CHARACTER = 2; // added to the timeout, as markup is sent whole
const COMPLETION_TIMEOUT_MS = 10_000;
const ALTERNATIVE_COUNT = 6;
const BAD_REQUEST = 400;
const LETTER = /\p{L}/u;

// The owners of its problems in the alert.
const RETRYING = "translation"; // a request has failed, and is being repeated
const REFUSED = "refusal"; // a request has failed, and repeating it would not help
const ALTERNATIVES = "alternatives";

/** Keeps a workspace's translation current, one request at a time, and gets completions and alternatives. */
export class Translator {
  #workspace;
  #dictionaryFor;
  #whenIdle;
  #onChange;
  #controller; // aborts the loop of `update`; there is one while that runs
  #pendingCompletions = new Set();

  /**
   * @param {Workspace} workspace
   * @param {object} callbacks
   * @param {(from: string, to: string) => object} callbacks.dictionaryFor - Gives the glossary's dictionary, if any.
   * @param {() => Promise} callbacks.whenIdle - Resolves once the translation may change under the user's hands.
   * @param {() => void} callbacks.onChange
   */
  constructor(workspace, { dictionaryFor, whenIdle, onChange }) {
    this.#workspace = workspace;
    this.#dictionaryFor = dictionaryFor;
    this.#whenIdle = whenIdle;
    this.#onChange = onChange;
  }

  /** Return whether the translation is current, and no completion is still to change it. */
  get isDone() {
    if (!this.#workspace.isCurrent) return false;
    return ![...this.#pendingCompletions].some((completion) => this.#workspace.rowFor(completion));
  }

  /** Return whether a problem keeps the translation from going on. */
  get isStuck() {
    return hasProblem(RETRYING) || hasProblem(REFUSED);
  }

  /** Drop the request under way, and translate whatever is pending now. */
  restart() {
    this.#controller?.abort();
    this.#controller = undefined;
    clearProblem(REFUSED);
    this.update();
  }

  /** Translate until nothing is pending. Typing does not end a request, as most of its reply still holds. */
  async update({ isTyping = false } = {}) {
    if (this.#controller) return;
    this.#controller = new AbortController();
    const { signal } = this.#controller;

    let size = MIN_REQUEST_SIZE;
    let hasTyped = isTyping;
    try {
      while (!this.#workspace.isCurrent) {
        if (hasTyped) await sleep(TYPING_PAUSE_MS);
        const startTime = performance.now();
        const sourceBefore = this.#workspace.input.source;
        await this.#translatePartWithRetries(size, signal);

        size = nextRequestSize(size, performance.now() - startTime);
        hasTyped = sourceBefore !== this.#workspace.input.source;
        if (!hasTyped) clearProblem(REFUSED);
        this.#onChange();
      }
      clearProblem(REFUSED);
    } catch (error) {
      if (signal.aborted) return;
      reportProblem(REFUSED, error);
    }
    if (!signal.aborted) this.#controller = undefined;
  }

  /** Have the model finish a corrected sentence, once typing pauses. If this throws, the correction stands as typed. */
  async complete(completion) {
    this.#pendingCompletions.add(completion);
    try {
      await sleep(TYPING_PAUSE_MS);
      if (!this.#workspace.rowFor(completion)) return;

      const item = { text: completion.source, target_prefix: completion.prefix };
      const config = { format: "text" }; // in plain text, tags are kept as placeholders are
      const [hypothesis] = await this.#translateSentence(item, config, AbortSignal.timeout(COMPLETION_TIMEOUT_MS));
      await this.#whenIdle();
      this.#workspace.applyCompletion(completion, hypothesis.text);
    } finally {
      this.#pendingCompletions.delete(completion);
      this.#onChange();
    }
  }

  /** Resolve to the model's best translations of the row, without those that would change its markup. */
  async alternatives(row, signal) {
    const { format } = this.#workspace.input;
    const config = { format, n_best: ALTERNATIVE_COUNT };
    const attempt = (attemptSignal) => this.#translateSentence({ text: row.source }, config, attemptSignal);
    const hypotheses = await withRetries(ALTERNATIVES, attempt, { signal });
    return hypotheses.map(({ text }) => text).filter((text) => hasSameMarkup(format, text, row.machineTarget));
  }

  /** Translate the next part. A refusal is ignored if the source has been edited since, as it may no longer hold. */
  async #translatePartWithRetries(size, signal) {
    const { source, format } = this.#workspace.input;
    const extraTimeoutMs = format === "text" ? 0 : MARKUP_MS_PER_CHARACTER * source.length;
    const attempt = (attemptSignal) => this.#translatePart(size, attemptSignal);
    try {
      await withRetries(RETRYING, attempt, { signal, extraTimeoutMs });
    } catch (error) {
      if (signal.aborted || source === this.#workspace.input.source) throw error;
    }
  }

  /** Send the first pending part of the source, of about that size, and give the workspace the reply. */
  async #translatePart(size, signal) {
    signal.throwIfAborted();
    if (this.#workspace.isCurrent) return;
    const request = this.#workspace.nextRequest(size);
    if (request.text.trim() === "") {
      this.#workspace.applyReply(request, { text: request.text });
      return;
    }

    const { to, format } = this.#workspace.input;
    const config = { source: request.from, format, align: true, align_sentences: true, n_best: 1 };
    const { hypotheses, detectedLanguage } = await this.#callTranslate({ text: request.text }, config, signal);
    const [hypothesis] = hypotheses;

    // The server hands a text back as it is if it detects the target language.
    const wasHandedBack = !hypothesis.sentences && LETTER.test(request.text);
    if (detectedLanguage && wasHandedBack) {
      throw new HttpError(`This text seems to be in ${languageName(to)} already.`, BAD_REQUEST);
    }
    await this.#whenIdle();
    this.#workspace.applyReply(request, hypothesis, detectedLanguage);
  }

  /** Resolve to the hypotheses for one sentence, which is not split at its line breaks. */
  async #translateSentence(item, config, signal) {
    const defaults = { source: this.#workspace.sourceLanguage, split_lines: false, align: false, n_best: 1 };
    const { hypotheses } = await this.#callTranslate(item, { ...defaults, ...config }, signal);
    return hypotheses;
  }

  /** Send one item to /translate, with the workspace's target language and glossary. */
  async #callTranslate(item, config, signal) {
    const { to } = this.#workspace.input;
    const dictionary = this.#dictionaryFor(config.source, to);
    const options = { config: { ...config, target: to, glossary_id: dictionary?.id } };
    const reply = await call("translate", { body: { src: [item], options }, signal });
    return { hypotheses: reply.tgt[0], detectedLanguage: reply.detected?.[0] };
  }
}

/** Return twice the size after a quick reply, and else half of it, within the limits. */
function nextRequestSize(size, elapsedMs) {
  const wanted = elapsedMs < QUICK_REPLY_MS ? size * 2 : size / 2;
  return Math.min(Math.max(wanted, MIN_REQUEST_SIZE), MAX_REQUEST_SIZE);
}
