// Workspaces for the tests of the page's state, and a translator that only shouts.

import assert from "node:assert/strict";

import { Workspace } from "../../frontend/nmtserve_frontend/page/state/workspace.js";

const SENTENCE = /[^\s.。][^.。\n]*[.。]?/gu;
// The MINSTD generator of random numbers.
const MULTIPLIER = 48271;
const MODULUS = 2147483647;

/** Return the range that a sentence has after that text, as the server counts: in code points, with its end. */
function rangeAfter(text, sentence) {
  const first = [...text].length;
  return [first, first + [...sentence].length - 1];
}

/** Return a hypothesis that has the source in capitals. Like the server, it puts a space after a Chinese full stop. */
export function shout(source) {
  const sentences = [];
  let text = "";
  let position = 0;
  for (const { 0: sentence, index } of source.matchAll(SENTENCE)) {
    const gap = source.slice(position, index);
    const needsSpace = gap === "" && source[position - 1] === "。";
    text += needsSpace ? " " : gap;
    sentences.push({ src: rangeAfter(source.slice(0, index), sentence), tgt: rangeAfter(text, sentence) });
    text += sentence.toUpperCase();
    position = index + sentence.length;
  }
  return { text: text + source.slice(position), sentences };
}

/** Answer the workspace's requests until it is current, and return the texts that it asked for. */
export function settle(workspace, size = 1000) {
  const asked = [];
  while (!workspace.isCurrent) {
    const request = workspace.nextRequest(size);
    asked.push(request.text);
    workspace.applyReply(request, shout(request.text), "en");
  }
  return asked;
}

/** Return a workspace in which the source has been translated. */
export function workspaceOf(source, settings) {
  const workspace = new Workspace({ source, from: "en", to: "de", ...settings });
  settle(workspace);
  return workspace;
}

/** Return the text and the caret after the user has typed over the first `oldText`. */
function typeOver(text, oldText, newText) {
  const caret = text.indexOf(oldText) + newText.length;
  return [text.replace(oldText, () => newText), caret];
}

/** Type over a part of the source. */
export function retype(workspace, oldText, newText) {
  workspace.editSource(...typeOver(workspace.input.source, oldText, newText));
}

/** Type over a part of the translation, and return the completion for that, if there is one. */
export function correct(workspace, oldText, newText) {
  const { isAccepted, completion } = workspace.editTranslation(...typeOver(workspace.translation, oldText, newText));
  assert.ok(isAccepted);
  return completion;
}

/** Return functions that make random choices, and the same ones for the same seed. */
export function seededRandom(seed) {
  let state = seed;

  function below(limit) {
    state = (state * MULTIPLIER) % MODULUS;
    return Math.floor((state / MODULUS) * limit);
  }

  function pick(items) {
    return items[below(items.length)];
  }

  /** Insert one of those texts somewhere, delete a little, or both. Return the new text and the caret. */
  function randomEdit(text, insertions) {
    const characters = [...text];
    const position = below(characters.length + 1);
    const inserted = pick(["", ...insertions]);
    const deletedCount = pick([0, 0, 1, 2, 12]);
    const head = characters.slice(0, position).join("") + inserted;
    const tail = characters.slice(position + deletedCount).join("");
    return [head + tail, head.length];
  }

  return { below, randomEdit };
}
