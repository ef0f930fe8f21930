// The state against a real server, at NMTSERVE_URL.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Sheet } from "../../frontend/nmtserve_frontend/page/state/sheet.js";
import { seeded } from "./sheets.js";

const TEXT =
  "Mr. Smith opens the door. 😀 The dog barks!\n\nThe old train leaves the\nstation at noon. It is late.\n- Apples\n- Pears";
const INSERTIONS = [" ", ". ", "\n", "\n\n", "Dr. ", " and ", "The cat sleeps. ", "😀", "12"];

async function translate(text) {
  const body = JSON.stringify({ src: [{ text }], options: { config: { align_sentences: true } } });
  return (await (await fetch(`${process.env.NMTSERVE_URL}/translate`, { method: "POST", body })).json()).tgt[0][0];
}

test("after any typing, the sentences are those of the whole text", async () => {
  for (let seed = 1; seed <= 8; seed++) {
    const { edit } = seeded(seed * 7919);
    const sheet = new Sheet({ source: TEXT, from: "en", to: "de" });
    for (let step = 0; step < 8; step++) {
      sheet.type(...edit(sheet.work.source, INSERTIONS));
      while (!sheet.isCurrent) {
        const request = sheet.ask(30);
        sheet.answer(request, await translate(request.text));
      }
      assert.equal(sheet.translation, (await translate(sheet.work.source)).text, JSON.stringify(sheet.work.source));
    }
  }
});
