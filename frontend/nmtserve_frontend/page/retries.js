// Repeats a call to the server for as long as that can help, and shows its problem meanwhile.

import { clearProblem, needsKey, onRetryRequested, reportProblem } from "./problems.js";

const TRANSIENT_STATUSES = [408, 429, 502, 503, 504];
const FIRST_TIMEOUT_MS = 10_000;
const FIRST_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 5000;

export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Run `attempt` until it succeeds, and resolve to its result. Throw if trying again would not help, or on an abort.
 *
 * @param owner - The owner of its problems in the alert.
 * @param {(signal: AbortSignal) => Promise} attempt - Its signal also aborts when the attempt times out.
 */
export async function withRetries(owner, attempt, { signal, extraTimeoutMs = 0 } = {}) {
  let timeoutMs = FIRST_TIMEOUT_MS + extraTimeoutMs;
  let pauseMs = FIRST_PAUSE_MS;
  try {
    while (true) {
      const timeout = AbortSignal.timeout(timeoutMs);
      try {
        return await attempt(signal ? AbortSignal.any([timeout, signal]) : timeout);
      } catch (error) {
        if (signal?.aborted || !canRetry(error)) throw error;
        if (timeout.aborted) timeoutMs *= 2; // the model may only be slow

        if (needsKey(error)) {
          reportProblem(owner, error);
          await waitForRetry({ signal });
        } else {
          const cause = timeout.aborted ? "The server does not answer." : error.message;
          reportProblem(owner, { message: `${cause} Trying again…` });
          await waitForRetry({ signal, pauseMs });
        }
        pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS);
      }
    }
  } finally {
    clearProblem(owner);
  }
}

function canRetry(error) {
  const gotNoReply = error.status === undefined;
  return gotNoReply || needsKey(error) || TRANSIENT_STATUSES.includes(error.status);
}

/** Resolve when the user asks for another try, on an abort, or after the pause if one is given. */
function waitForRetry({ signal, pauseMs }) {
  return new Promise((resolve) => {
    onRetryRequested(resolve, { once: true });
    signal?.addEventListener("abort", resolve);
    if (pauseMs) setTimeout(resolve, pauseMs);
  });
}
