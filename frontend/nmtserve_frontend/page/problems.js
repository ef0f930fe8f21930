// The alert at the top of the page. It shows what has gone wrong, and asks for an API key where one is needed.
//
// A problem is an object with a `message`, and perhaps an HTTP `status`. It has an owner, which is any value that names
// the activity that failed. Each owner has one problem at most.

import { apiKey } from "./api.js";
import { byId, setText } from "./dom.js";

export const STARTUP = "startup"; // the owner of problems while the page loads

const UNAUTHORIZED = 401;
const CONTROL_CHARACTERS = /\p{Cc}/gu;

const problemsByOwner = new Map();
const events = new EventTarget();

/** Return whether only another API key can solve the problem. */
export function needsKey(problem) {
  return problem.status === UNAUTHORIZED;
}

export function hasProblem(owner) {
  return problemsByOwner.has(owner);
}

export function reportProblem(owner, problem) {
  problemsByOwner.set(owner, problem);
  renderAlert(owner);
}

export function clearProblem(owner) {
  const hadProblem = problemsByOwner.delete(owner);
  if (hadProblem) renderAlert(owner);
}

export function onProblemsChanged(listener) {
  events.addEventListener("change", listener);
}

/** Call the listener when the user presses "Try now", or gives a key. The options are those of addEventListener. */
export function onRetryRequested(listener, options) {
  events.addEventListener("retry", listener, options);
}

/** Show the need for a key, or else the oldest problem, after that owner's problem has changed. */
function renderAlert(changedOwner) {
  const problems = [...problemsByOwner.values()];
  const keyProblem = problems.find(needsKey);
  const shownProblem = keyProblem ?? problems[0];
  const isKeyFormNew = Boolean(keyProblem) && byId("key-form").hidden;

  const wouldLoseFocus = !shownProblem && byId("alert").contains(document.activeElement);
  if (wouldLoseFocus) byId("source").focus({ preventScroll: true });

  setText(byId("problem"), shownProblem?.message ?? "");
  byId("alert").hidden = !shownProblem;
  byId("key-form").hidden = !keyProblem;
  byId("retry").hidden = Boolean(keyProblem);

  // Only at the start, as someone who is typing must not go on in the key's field.
  if (isKeyFormNew && changedOwner === STARTUP) byId("key").focus();
  events.dispatchEvent(new Event("change"));
}

function requestRetry() {
  events.dispatchEvent(new Event("retry"));
}

byId("retry").addEventListener("click", requestRetry);
byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = byId("key").value;
  apiKey.set(typed.replace(CONTROL_CHARACTERS, "").trim());
  requestRetry();
});
