// Shows what has gone wrong, asks for a key, and tries again where that can help.

import { key } from "./api.js";
import { $, setText } from "./dom.js";

const PASSING = [undefined, 408, 429, 502, 503, 504];
const PATIENCE_MS = 10_000;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 5000;

const problems = new Map(); // by who has them
const retries = new EventTarget();

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const hasProblem = (owner) => problems.has(owner);
export const onRetry = (listener) => retries.addEventListener("retry", listener);
export const onProblems = (listener) => retries.addEventListener("change", listener);

export function report(owner, problem) {
  if (problem) problems.set(owner, problem);
  else if (!problems.delete(owner)) return;
  const all = [...problems.values()];
  const keyProblem = all.find(({ status }) => status === 401);
  const isNewToKey = keyProblem && $("key-form").hidden;
  if (!all.length && $("alert").contains(document.activeElement)) $("source").focus({ preventScroll: true });
  setText($("problem"), (keyProblem ?? all[0])?.message ?? "");
  $("alert").hidden = !all.length;
  $("key-form").hidden = !keyProblem;
  $("retry").hidden = Boolean(keyProblem);
  // Someone who is typing must not go on in the key's field.
  if (isNewToKey && owner === "start") $("key").focus();
  retries.dispatchEvent(new Event("change"));
}

// Runs `attempt` with a signal until it succeeds. Throws only where trying again would not help, or `signal` says so.
export async function persist(owner, attempt, { signal, extraMs = 0 } = {}) {
  let [patience, pause] = [PATIENCE_MS + extraMs, FIRST_PAUSE_MS];
  try {
    for (;;) {
      const timeout = AbortSignal.timeout(patience);
      try {
        return await attempt(AbortSignal.any([timeout, signal].filter(Boolean)));
      } catch (error) {
        if (signal?.aborted || ![401, ...PASSING].includes(error.status)) throw error;
        if (timeout.aborted) patience *= 2; // the model may only be slow
        const message = `${timeout.aborted ? "The server does not answer." : error.message} Trying again…`;
        report(owner, error.status === 401 ? error : { message });
        await nextTry(error.status === 401 ? null : pause, signal);
        pause = Math.min(2 * pause, LONGEST_PAUSE_MS);
      }
    }
  } finally {
    report(owner, null);
  }
}

function nextTry(pause, signal) {
  return new Promise((resolve) => {
    if (pause) setTimeout(resolve, pause);
    retries.addEventListener("retry", resolve, { once: true });
    signal?.addEventListener("abort", resolve);
  });
}

$("retry").addEventListener("click", () => retries.dispatchEvent(new Event("retry")));
$("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  key.set(
    $("key")
      .value.replace(/\p{Cc}/gu, "")
      .trim(),
  );
  retries.dispatchEvent(new Event("retry"));
});
