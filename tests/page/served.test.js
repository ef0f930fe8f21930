// The state against a real server, at NMTSERVE_URL.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Workspace } from "../../frontend/nmtserve_frontend/page/state/workspace.js";
import { seededRandom } from "./workspaces.js";

const TEXT =
  "Mr. Smith opens the door. 😀 The dog barks!\n\nThe old train leaves the\nstation at noon. It is late.\n- Apples\n- Pears";
const INSERTIONS = [" ", ". ", "\n", "\n\n", "Dr. ", " and ", "The cat sleeps. ", "😀", "12"];

/** Resolve to the server's best hypothesis. */
async function translate(text) {
  const body = JSON.stringify({ src: [{ text }], options: { config: { align_sentences: true } } });
  const response = await fetch(`${process.env.NMTSERVE_URL}/translate`, { method: "POST", body });
  const reply = await response.json();
  return reply.tgt[0][0];
}

test("after any typing, the sentences are those of the whole text", async () => {
  for (let seed = 1; seed <= 8; seed++) {
    const { randomEdit } = seededRandom(seed * 7919);
    const workspace = new Workspace({ source: TEXT, from: "en", to: "de" });
    for (let step = 0; step < 8; step++) {
      workspace.editSource(...randomEdit(workspace.input.source, INSERTIONS));
      while (!workspace.isCurrent) {
        const request = workspace.nextRequest(30);
        workspace.applyReply(request, await translate(request.text));
      }
      const { source } = workspace.input;
      const whole = await translate(source);
      assert.equal(workspace.translation, whole.text, JSON.stringify(source));
    }
  }
});
