import assert from "node:assert/strict";
import { test } from "node:test";

import { changeBetween, wordDifferences } from "../../frontend/nmtserve_frontend/page/state/changes.js";
import { segmentsOf } from "../../frontend/nmtserve_frontend/page/state/reply.js";
import { Workspace } from "../../frontend/nmtserve_frontend/page/state/workspace.js";
import { correct, retype, seededRandom, settle, workspaceOf, shout } from "./workspaces.js";

const THREE = "One red door. Two blue dogs bark. Three old cats.";
const CORRECTED = "ONE RED DOOR. TWO green DOGS BARK. THREE OLD CATS.";

/** Return a workspace whose translation is CORRECTED. */
function corrected() {
  const workspace = workspaceOf(THREE);
  correct(workspace, "BLUE", "green");
  return workspace;
}

test("only what changed is asked for, with a neighbour that it may have joined", () => {
  const workspace = workspaceOf(`${THREE}\n\nFour.`);
  for (const [oldText, newText, asked] of [
    ["blue", "pink", "Two pink dogs bark."],
    ["Two", "Ten", "One red door. Ten pink dogs bark."],
    ["bark.", "bark", "Ten pink dogs bark Three old cats."],
    ["Four", "Five", "Five."],
  ]) {
    retype(workspace, oldText, newText);
    assert.deepEqual(settle(workspace), [asked]);
  }
});

test("a long text comes in parts, and an answer counts though typing has gone on", () => {
  const workspace = new Workspace({ source: "A door is open.\n\n".repeat(100), from: "en", to: "de" });
  const request = workspace.nextRequest(200);
  workspace.editSource(`${workspace.input.source}More`);
  workspace.editSource(`New. ${workspace.input.source}`, 5);
  workspace.applyReply(request, shout(request.text));
  assert.match(workspace.translation, /^…(A DOOR IS OPEN.\n\n){12}…$/);
  assert.ok(settle(workspace, 200).length > 5);
  assert.equal(workspace.translation, workspace.input.source.toUpperCase());
});

test("one long paragraph is never cut within a sentence", () => {
  const workspace = workspaceOf("");
  workspace.editSource("A 😀 door is open. ".repeat(800));
  assert.ok(settle(workspace, 101).length > 3);
  assert.deepEqual(new Set(workspace.rows.map(({ source }) => source)), new Set(["A 😀 door is open.", " "]));
});

test("an answer for other settings is dropped", () => {
  const workspace = new Workspace({ source: THREE, from: "en", to: "de" });
  const request = workspace.nextRequest(1000);
  workspace.choose({ to: "fr" });
  workspace.applyReply(request, shout(request.text));
  assert.equal(workspace.translation, "…");
  assert.equal(workspace.isCurrent, false);
  assert.deepEqual(workspace.editTranslation("x…", 1), { isAccepted: false });
});

test("a language is detected once, and again for a new text", () => {
  const workspace = workspaceOf(THREE, { from: "auto" });
  retype(workspace, "cats", "Katzen");
  assert.equal(workspace.nextRequest(1000).from, "en");
  workspace.editSource("Ganz etwas anderes.");
  assert.equal(workspace.nextRequest(1000).from, "auto");
});

test("detection comes to an end though the text starts with blanks, or a sentence never ends", () => {
  for (const source of [`${"\n".repeat(2000)}Hi.`, `Hi. ${"a".repeat(9000)}`]) {
    const workspace = new Workspace({ source, to: "de" });
    for (let step = 0; step < 5 && !workspace.isCurrent; step++) {
      const request = workspace.nextRequest(800);
      workspace.applyReply(request, shout(request.text), request.text.trim() ? "en" : undefined);
    }
    assert.deepEqual([workspace.translation, workspace.sourceLanguage], [source.toUpperCase(), "en"]);
  }
});

test("a correction outlasts other formats, other languages and a reload", () => {
  const workspace = corrected();
  for (const [settings, expected] of [
    [{ format: "html" }, CORRECTED],
    [{ format: "text", to: "fr" }, THREE.toUpperCase()],
    [{ to: "de" }, CORRECTED],
  ]) {
    workspace.choose(settings);
    settle(workspace);
    assert.equal(workspace.translation, expected);
  }
  assert.equal(workspaceOf("", JSON.parse(JSON.stringify(workspace.input))).translation, CORRECTED);
});

test("the input as a tab has stored it keeps opening", () => {
  const stored = `{
    "source": "${THREE}", "from": "en", "to": "de", "format": "text", "glossary": "",
    "corrections": [
      {"language": "de", "start": 14, "source": "Two blue dogs bark.",
       "text": "TWO green DOGS BARK.", "own": 9, "id": 0.5},
      {"language": "de", "start": 0, "source": "Gone.", "text": "Back.", "own": 5, "id": 0.25, "isRemoved": true}
    ]
  }`;
  const workspace = workspaceOf("", JSON.parse(stored));
  assert.equal(workspace.translation, CORRECTED);
  assert.equal(correct(workspace, "TWO", "2").prefix, "2 green ");
  retype(workspace, "cats.", "cats. Gone.");
  settle(workspace);
  assert.ok(workspace.translation.endsWith("CATS. Back."));
});

test("a correction moves with its sentence, and not to a twin", () => {
  const workspace = workspaceOf("Yes. No. Yes.");
  workspace.editTranslation("YES. NO. Sure.");
  for (const [source, caret, expected] of [
    ["Yes. Yes. No. Yes.", 5, "YES. YES. NO. Sure."],
    ["Yes. Yes. No.", 13, "YES. YES. NO."],
    ["Oh. Yes. Yes. Yes. No.", 9, "OH. Sure. YES. YES. NO."],
  ]) {
    workspace.editSource(source, caret);
    settle(workspace);
    assert.equal(workspace.translation, expected);
  }
});

test("when its source changes, a correction is offered, and is back with that source", () => {
  const workspace = corrected();
  retype(workspace, "dogs", "hogs");
  settle(workspace);
  const [, , secondSentence] = workspace.rows;
  assert.equal(secondSentence.target, "TWO BLUE HOGS BARK.");
  assert.equal(secondSentence.outdatedCorrection.text, "TWO green DOGS BARK.");
  retype(workspace, "hogs", "dogs");
  settle(workspace);
  assert.equal(workspace.translation, CORRECTED);
});

test("a completion starts after all that the user wrote, and a late one is dropped", () => {
  const workspace = workspaceOf(THREE);
  const late = correct(workspace, "DOGS", "cubs");
  const next = correct(workspace, "TWO", "2");
  assert.deepEqual([late.prefix, next.prefix], ["TWO BLUE cubs ", "2 BLUE cubs "]);
  workspace.applyCompletion(late, "TWO BLUE cubs growl.");
  workspace.applyCompletion(next, "2 BLUE cubs , growling.");
  assert.equal(workspace.translation, "ONE RED DOOR. 2 BLUE cubs, growling. THREE OLD CATS.");
  assert.ok(!correct(workspace, "RED ", "")?.prefix);
  assert.ok(!correct(workspace, "CATS.", "CATS. Added")?.prefix);
});

test("a completion that would lose a tag is dropped", () => {
  const workspace = workspaceOf("A <b>red</b> door.", { format: "html" });
  workspace.applyCompletion(correct(workspace, "A", "The"), "The <B>RED door.");
  assert.equal(workspace.translation, "The <B>RED</B> DOOR.");
});

test("keystrokes in a row are undone together", () => {
  const workspace = corrected();
  for (const word of ["greeni", "greenis", "greenish"]) correct(workspace, word.slice(0, -1), word);
  workspace.undo();
  assert.equal(workspace.translation, CORRECTED);
});

test("swapping back gives the original", () => {
  const workspace = corrected();
  workspace.swapLanguages();
  settle(workspace);
  assert.deepEqual([workspace.input.source, workspace.input.from, workspace.input.to], [CORRECTED, "de", "en"]);
  workspace.swapLanguages();
  settle(workspace);
  assert.deepEqual([workspace.input.source, workspace.translation], [THREE, CORRECTED]);
});

test("whatever is typed on either side shows as typed, and can be undone and redone", () => {
  for (let seed = 1; seed <= 300; seed++) {
    const { below, randomEdit } = seededRandom(seed * 7919);
    const workspace = workspaceOf(`${THREE}\n门开着。😀 猫睡了。狗叫了。\n\nالباب مفتوح.`);
    const insertions = ["x", " ", ". ", "。", "\n", "\n\n", "😀", "द्वार", "A new one. "];
    const first = workspace.translation;
    for (let step = 0; step < 25; step++) {
      if (below(2)) {
        const request = workspace.isCurrent ? null : workspace.nextRequest(below(40) + 1);
        workspace.editSource(...randomEdit(workspace.input.source, insertions));
        if (request) workspace.applyReply(request, shout(request.text));
      } else {
        const before = workspace.translation;
        const [typed, caret] = randomEdit(before, insertions);
        const { isAccepted } = workspace.editTranslation(typed, caret);
        assert.equal(workspace.translation, isAccepted ? typed : before, `seed ${seed}`);
      }
      assert.equal(workspace.rows.map(({ source }) => source).join(""), workspace.input.source);
      if (below(2)) settle(workspace, below(40) + 1);
    }
    settle(workspace);
    const last = workspace.translation;
    assert.equal(
      workspace.rows.map(({ machineTarget }) => machineTarget).join(""),
      shout(workspace.input.source).text,
      `seed ${seed}`,
    );
    for (const [direction, expected] of [
      ["undo", first],
      ["redo", last],
    ]) {
      for (let step = 0; step < 25; step++) workspace[direction]();
      settle(workspace);
      assert.equal(workspace.translation, expected, `seed ${seed}`);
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
  const [first, , second] = segmentsOf("😀 a. 😀 b.", reply);
  assert.deepEqual(
    [first.warnings, second.warnings, second.links],
    [[], ["altered"], [{ source: [3, 5], target: [3, 5] }]],
  );
});

test("differences", () => {
  assert.deepEqual(changeBetween("a a ", "a a a ", 2), { start: 0, end: 0, newLength: 2 });
  const signs = { same: "", added: "+", removed: "-" };
  const marked = (oldText, newText) => wordDifferences(oldText, newText).map(({ kind, text }) => signs[kind] + text);
  assert.deepEqual(marked("The door is now open.", "The gate is open."), ["The ", "+gate", " is ", "-now ", "open."]);
  assert.deepEqual(marked("我们喜欢音乐。", "他们喜欢音乐。"), ["+他们", "喜欢音乐。"]);
});
