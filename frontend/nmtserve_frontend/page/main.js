// Joins the sheet to the page: each event changes the sheet, and `show` draws all of it.

import { Alternatives } from "./alternatives.js";
import { call } from "./api.js";
import { Caret } from "./caret.js";
import { $, onPress, setEnabled, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { acceptFiles } from "./files.js";
import { dictionaryOf, glossaryOf, loadGlossaries, showGlossaries } from "./glossaries.js";
import { editGlossary } from "./glossary-dialog.js";
import { isServed, loadLanguages, nameOf, servedPair, showLanguages } from "./languages.js";
import { labelOf, Notes } from "./notes.js";
import { hasProblem, onProblems, onRetry, persist, report } from "./problems.js";
import { save, saved } from "./session.js";
import { Sheet } from "./state/sheet.js";
import { Status } from "./status.js";
import { Translator } from "./translator.js";
import { listenForUndo } from "./undo.js";

const sheet = new Sheet(saved("work"));
const [source, target] = [new Editor("source"), new Editor("target")];
const glossaryFor = (from, to) => dictionaryOf(sheet.work.glossary, from, to);
const translator = new Translator(sheet, { glossaryFor, idle: () => target.idle(), onChange: show });
const status = new Status();
const alternatives = new Alternatives({
  find: (row, signal) => translator.alternatives(row, signal),
  onList: () => caret.reveal(),
  onPick: pick,
});
const notes = new Notes({
  onUse: (row) => pick(row, row.earlier.text),
  onDismiss: (row) => change(() => sheet.dismiss(row)),
  onGoTo: (row) => target.goTo(row.starts.target),
});
const caret = new Caret([source, target], (row) => {
  alternatives.show(row, sheet.work);
  notes.show(sheet.rows, row);
});
let defaults; // the server's pair
let isStarted = false;
let savedWork;

function show() {
  const { rows, work, language } = sheet;
  if (work !== savedWork) save("work", (savedWork = work));
  source.show(rows, () => []);
  target.show(rows, (row) => [row.kind === "changed" ? "stale" : row.correction ? "corrected" : "", labelOf(row)]);
  [source.field.lang, target.field.lang] = [source.backdrop.lang, target.backdrop.lang] = [language ?? "", work.to];
  target.field.readOnly = !rows.length;
  $("options").elements.format.value = work.format;
  showLanguages(work);
  showGlossaries(work.glossary, language ?? "auto", work.to);
  setText($("detected"), work.from === "auto" && language ? `Detected: ${nameOf(language)}` : "");
  setEnabled($("swap"), translator.isDone && Boolean(language) && isServed(work.to, language));
  setEnabled($("undo"), sheet.history.past.length > 0);
  setEnabled($("redo"), sheet.history.future.length > 0);
  status.show(sheet, translator.isDone, ["start", "translation", "refusal"].some(hasProblem));
  caret.show(rows);
}

// For all but typing. What is under way was asked for another state.
function change(action) {
  action();
  if (isStarted) translator.restart();
  show();
}

function pick(row, text) {
  change(() => sheet.pick(row, text));
  target.goTo(row.starts.target);
}

function openGlossary(id) {
  const { to } = sheet.work;
  const from = sheet.language ?? glossaryFor("auto", to)?.from ?? defaults.source.code;
  editGlossary(id, from, to, (glossary) =>
    change(() => {
      sheet.choose({ glossary });
      sheet.startOver();
    }),
  );
}

source.field.addEventListener("input", () => {
  sheet.type(source.field.value, source.field.selectionEnd);
  if (isStarted) translator.update({ isTyping: true });
  show();
});
target.field.addEventListener("input", () => {
  const completion = sheet.correct(target.field.value, target.field.selectionEnd);
  if (!completion) status.say("That part is not translated yet.");
  if (completion?.prefix && $("completes").checked) {
    translator.complete(completion).catch(() => status.say("Your correction stands, but could not be completed."));
  }
  show();
});
listenForUndo([source, target], sheet.history, (direction) => change(() => sheet[direction]()));
for (const id of ["source-language", "target-language"]) {
  $(id).addEventListener("change", () => {
    change(() =>
      sheet.choose(servedPair($("source-language").value, $("target-language").value, defaults.target.code)),
    );
  });
}
$("format").addEventListener("change", ({ target: { value } }) => change(() => sheet.choose({ format: value })));
$("glossary").addEventListener("change", () => change(() => sheet.choose({ glossary: $("glossary").value })));
$("completes").checked = saved("completes") ?? true;
$("completes").addEventListener("change", () => save("completes", $("completes").checked));
onPress($("swap"), () => change(() => sheet.swap()));
onPress($("edit-glossary"), () => openGlossary(sheet.work.glossary));
onPress($("new-glossary"), () => isStarted && openGlossary(""));
onProblems(show);
onRetry(() => isStarted && translator.update());

async function start(signal) {
  const settings = await loadLanguages(signal);
  defaults = settings.language;
  $("file").accept = settings.supportedFilesFormat.join(",");
  change(() => sheet.adjust(servedPair(sheet.work.from, sheet.work.to, defaults.target.code)));
  if (settings.keyRequired) await call("models", { signal });
  // Without the store all else works. A text that was translated with a glossary must not go on without it.
  await loadGlossaries(signal).catch((error) => sheet.work.glossary && Promise.reject(error));
  isStarted = true;
  change(() => glossaryOf(sheet.work.glossary) || sheet.adjust({ glossary: "" }));
}

show();
const started = persist("start", start);
started.catch((error) => report("start", error));
acceptFiles(started, () => {
  const dictionary = glossaryFor(sheet.work.from, sheet.work.to);
  return { source_lang: dictionary?.from ?? sheet.work.from, target_lang: sheet.work.to, glossary_id: dictionary?.id };
});
