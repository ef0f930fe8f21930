import assert from "node:assert/strict";
import { test } from "node:test";

import { changeBetween, wordDifferences } from "../../frontend/nmtserve_frontend/page/state/changes.js";
import { piecesOf } from "../../frontend/nmtserve_frontend/page/state/reply.js";
import { Sheet } from "../../frontend/nmtserve_frontend/page/state/sheet.js";
import { correct, retype, seeded, settle, sheetOf, shout } from "./sheets.js";

const THREE = "One red door. Two blue dogs bark. Three old cats.";
const CORRECTED = "ONE RED DOOR. TWO green DOGS BARK. THREE OLD CATS.";

function corrected() {
  const sheet = sheetOf(THREE);
  correct(sheet, "BLUE", "green");
  return sheet;
}

test("only what changed is asked for, with a neighbour that it may have joined", () => {
  const sheet = sheetOf(`${THREE}\n\nFour.`);
  for (const [old, next, asked] of [
    ["blue", "pink", "Two pink dogs bark."],
    ["Two", "Ten", "One red door. Ten pink dogs bark."],
    ["bark.", "bark", "Ten pink dogs bark Three old cats."],
    ["Four", "Five", "Five."],
  ]) {
    retype(sheet, old, next);
    assert.deepEqual(settle(sheet), [asked]);
  }
});

test("a long text comes in parts, and an answer counts though typing has gone on", () => {
  const sheet = new Sheet({ source: "A door is open.\n\n".repeat(100), from: "en", to: "de" });
  const request = sheet.ask(200);
  sheet.type(`${sheet.work.source}More`);
  sheet.type(`New. ${sheet.work.source}`, 5);
  sheet.answer(request, shout(request.text));
  assert.match(sheet.translation, /^…(A DOOR IS OPEN.\n\n){12}…$/);
  assert.ok(settle(sheet, 200).length > 5);
  assert.equal(sheet.translation, sheet.work.source.toUpperCase());
});

test("one long paragraph is never cut within a sentence", () => {
  const sheet = sheetOf("");
  sheet.type("A 😀 door is open. ".repeat(800));
  assert.ok(settle(sheet, 101).length > 3);
  assert.deepEqual(new Set(sheet.rows.map(({ source }) => source)), new Set(["A 😀 door is open.", " "]));
});

test("an answer for other settings is dropped", () => {
  const sheet = new Sheet({ source: THREE, from: "en", to: "de" });
  const request = sheet.ask(1000);
  sheet.choose({ to: "fr" });
  sheet.answer(request, shout(request.text));
  assert.deepEqual([sheet.translation, sheet.isCurrent, sheet.correct("x…", 1)], ["…", false, null]);
});

test("a language is detected once, and again for a new text", () => {
  const sheet = sheetOf(THREE, { from: "auto" });
  retype(sheet, "cats", "Katzen");
  assert.equal(sheet.ask(1000).from, "en");
  sheet.type("Ganz etwas anderes.");
  assert.equal(sheet.ask(1000).from, "auto");
});

test("detection comes to an end though the text starts with blanks, or a sentence never ends", () => {
  for (const source of [`${"\n".repeat(2000)}Hi.`, `Hi. ${"a".repeat(9000)}`]) {
    const sheet = new Sheet({ source, to: "de" });
    for (let step = 0; step < 5 && !sheet.isCurrent; step++) {
      const request = sheet.ask(800);
      sheet.answer(request, shout(request.text), request.text.trim() ? "en" : undefined);
    }
    assert.deepEqual([sheet.translation, sheet.language], [source.toUpperCase(), "en"]);
  }
});

test("a correction outlasts other formats, other languages and a reload", () => {
  const sheet = corrected();
  for (const [settings, expected] of [
    [{ format: "html" }, CORRECTED],
    [{ format: "text", to: "fr" }, THREE.toUpperCase()],
    [{ to: "de" }, CORRECTED],
  ]) {
    sheet.choose(settings);
    settle(sheet);
    assert.equal(sheet.translation, expected);
  }
  assert.equal(sheetOf("", JSON.parse(JSON.stringify(sheet.work))).translation, CORRECTED);
});

test("a correction moves with its sentence, and not to a twin", () => {
  const sheet = sheetOf("Yes. No. Yes.");
  sheet.correct("YES. NO. Sure.");
  for (const [source, caret, expected] of [
    ["Yes. Yes. No. Yes.", 5, "YES. YES. NO. Sure."],
    ["Yes. Yes. No.", 13, "YES. YES. NO."],
    ["Oh. Yes. Yes. Yes. No.", 9, "OH. Sure. YES. YES. NO."],
  ]) {
    sheet.type(source, caret);
    settle(sheet);
    assert.equal(sheet.translation, expected);
  }
});

test("when its source changes, a correction is offered, and is back with that source", () => {
  const sheet = corrected();
  retype(sheet, "dogs", "hogs");
  settle(sheet);
  assert.deepEqual([sheet.rows[2].target, sheet.rows[2].earlier.text], ["TWO BLUE HOGS BARK.", "TWO green DOGS BARK."]);
  retype(sheet, "hogs", "dogs");
  settle(sheet);
  assert.equal(sheet.translation, CORRECTED);
});

test("a completion starts after all that the user wrote, and a late one is dropped", () => {
  const sheet = sheetOf(THREE);
  const late = correct(sheet, "DOGS", "cubs");
  const next = correct(sheet, "TWO", "2");
  assert.deepEqual([late.prefix, next.prefix], ["TWO BLUE cubs ", "2 BLUE cubs "]);
  sheet.complete(late, "TWO BLUE cubs growl.");
  sheet.complete(next, "2 BLUE cubs , growling.");
  assert.equal(sheet.translation, "ONE RED DOOR. 2 BLUE cubs, growling. THREE OLD CATS.");
  assert.ok(!correct(sheet, "RED ", "").prefix && !correct(sheet, "CATS.", "CATS. Added").prefix);
});

test("a completion that would lose a tag is dropped", () => {
  const sheet = sheetOf("A <b>red</b> door.", { format: "html" });
  sheet.complete(correct(sheet, "A", "The"), "The <B>RED door.");
  assert.equal(sheet.translation, "The <B>RED</B> DOOR.");
});

test("keystrokes in a row are undone together", () => {
  const sheet = corrected();
  for (const word of ["greeni", "greenis", "greenish"]) correct(sheet, word.slice(0, -1), word);
  sheet.undo();
  assert.equal(sheet.translation, CORRECTED);
});

test("swapping back gives the original", () => {
  const sheet = corrected();
  sheet.swap();
  settle(sheet);
  assert.deepEqual([sheet.work.source, sheet.work.from, sheet.work.to], [CORRECTED, "de", "en"]);
  sheet.swap();
  settle(sheet);
  assert.deepEqual([sheet.work.source, sheet.translation], [THREE, CORRECTED]);
});

test("whatever is typed on either side shows as typed, and can be undone and redone", () => {
  for (let seed = 1; seed <= 300; seed++) {
    const { below, edit } = seeded(seed * 7919);
    const sheet = sheetOf(`${THREE}\n门开着。😀 猫睡了。狗叫了。\n\nالباب مفتوح.`);
    const insertions = ["x", " ", ". ", "。", "\n", "\n\n", "😀", "द्वार", "A new one. "];
    const first = sheet.translation;
    for (let step = 0; step < 25; step++) {
      if (below(2)) {
        const request = sheet.isCurrent ? null : sheet.ask(below(40) + 1);
        sheet.type(...edit(sheet.work.source, insertions));
        if (request) sheet.answer(request, shout(request.text));
      } else {
        const [before, [typed, caret]] = [sheet.translation, edit(sheet.translation, insertions)];
        const isTaken = sheet.correct(typed, caret);
        assert.equal(sheet.translation, isTaken ? typed : before, `seed ${seed}`);
      }
      assert.equal(sheet.rows.map(({ source }) => source).join(""), sheet.work.source);
      if (below(2)) settle(sheet, below(40) + 1);
    }
    settle(sheet);
    const last = sheet.translation;
    assert.equal(sheet.rows.map(({ machine }) => machine).join(""), shout(sheet.work.source).text, `seed ${seed}`);
    for (const [direction, expected] of [
      ["undo", first],
      ["redo", last],
    ]) {
      for (let step = 0; step < 25; step++) sheet[direction]();
      settle(sheet);
      assert.equal(sheet.translation, expected, `seed ${seed}`);
    }
  }
});

test("links and warnings go to their sentence, in UTF-16 units", () => {
  const word = (first, last) => [{ range: [first, last] }];
  const reply = {
    ...shout("😀 a. 😀 b."),
    align: [{ src: word(7, 8), tgt: word(7, 8) }],
    warnings: [{ kind: "altered", range: [5, 8] }],
  };
  const [first, , second] = piecesOf("😀 a. 😀 b.", reply);
  assert.deepEqual(
    [first.warnings, second.warnings, second.links],
    [[], ["altered"], [{ source: [3, 5], target: [3, 5] }]],
  );
});

test("differences", () => {
  assert.deepEqual(changeBetween("a a ", "a a a ", 2), { start: 0, end: 0, length: 2 });
  const marked = (text, other) =>
    wordDifferences(text, other).map(
      (run) => ({ same: run.text, added: `+${run.text}`, removed: `-${run.text}` })[run.kind],
    );
  assert.deepEqual(marked("The door is now open.", "The gate is open."), ["The ", "+gate", " is ", "-now ", "open."]);
  assert.deepEqual(marked("我们喜欢音乐。", "他们喜欢音乐。"), ["+他们", "喜欢音乐。"]);
});
