// The page's entry point. Each event changes the workspace (state/workspace.js), and `render` then draws all of it.
//
// translator.js gets the workspace its translations, through api.js and retries.js. Each other module looks after one
// part of index.html: editor.js and highlighter.js the two panes; alternatives.js, notes.js, status.js and undo.js the
// dock below them; languages.js and glossaries.js the menus; problems.js the alert; and files.js the list of files.

import { Alternatives } from "./alternatives.js";
import { call } from "./api.js";
import { byId, onPress, setEnabled, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { acceptFiles } from "./files.js";
import { findDictionary, findGlossary, loadGlossaries, renderGlossaryMenu } from "./glossaries.js";
import { editGlossary } from "./glossary-dialog.js";
import { Highlighter } from "./highlighter.js";
import { isServed, languageName, loadLanguages, nearestServedPair, renderLanguageMenus } from "./languages.js";
import { labelOf, Notes } from "./notes.js";
import { hasProblem, onProblemsChanged, onRetryRequested, reportProblem, STARTUP } from "./problems.js";
import { withRetries } from "./retries.js";
import { load, save } from "./session.js";
import { Workspace } from "./state/workspace.js";
import { StatusBar } from "./status.js";
import { Translator } from "./translator.js";
import { listenForUndo } from "./undo.js";

let defaultLanguages; // the server's { source, target }
let isStarted = false; // whether the languages and glossaries have arrived, so that translating can begin
let savedInput;

const workspace = new Workspace(load("work"));
const sourceEditor = new Editor("source");
const targetEditor = new Editor("target");
const statusBar = new StatusBar();

const translator = new Translator(workspace, {
  dictionaryFor,
  whenIdle: () => targetEditor.whenIdle(),
  onChange: render,
});
const alternatives = new Alternatives({
  find: (row, signal) => translator.alternatives(row, signal),
  onListed: () => highlighter.scrollToCaret(),
  onPick: pick,
});
const notes = new Notes({
  onUse: (row) => pick(row, row.outdatedCorrection.text),
  onDismiss(row) {
    workspace.dismissOutdatedCorrection(row);
    restartAndRender();
  },
  onGoTo: (row) => targetEditor.moveCaretTo(row.starts.target),
});
const highlighter = new Highlighter([sourceEditor, targetEditor], (rowAtCaret) => {
  alternatives.render(rowAtCaret, workspace.input);
  notes.render(workspace.rows, rowAtCaret);
});

// Drawing

/** Save the user's input if it has changed, and bring all of the page up to date. */
function render() {
  if (workspace.input !== savedInput) {
    savedInput = workspace.input;
    save("work", savedInput);
  }
  renderEditors();
  renderControls();
  statusBar.render(workspace, { isDone: translator.isDone, isStuck: hasProblem(STARTUP) || translator.isStuck });
  highlighter.render(workspace.rows);
}

function renderEditors() {
  const { rows, input, sourceLanguage } = workspace;
  sourceEditor.render(rows);
  sourceEditor.setLanguage(sourceLanguage ?? "");
  targetEditor.render(rows, (row) => ({ className: classNameOf(row), label: labelOf(row) }));
  targetEditor.setLanguage(input.to);
  targetEditor.field.readOnly = rows.length === 0;
}

function classNameOf(row) {
  if (row.kind === "stale") return "stale";
  return row.correction ? "corrected" : "";
}

function renderControls() {
  const { input, sourceLanguage, history } = workspace;
  byId("options").elements.format.value = input.format;
  renderLanguageMenus(input);
  renderGlossaryMenu(input.glossary, sourceLanguage ?? "auto", input.to);

  const isLanguageKnown = Boolean(sourceLanguage);
  const isDetected = input.from === "auto" && isLanguageKnown;
  setText(byId("detected"), isDetected ? `Detected: ${languageName(sourceLanguage)}` : "");
  setEnabled(byId("swap"), translator.isDone && isLanguageKnown && isServed(input.to, sourceLanguage));
  setEnabled(byId("undo"), history.canUndo);
  setEnabled(byId("redo"), history.canRedo);
}

// What the user does

/** Follow up any change but typing. The request under way was made for another state, so it is dropped. */
function restartAndRender() {
  if (isStarted) translator.restart();
  render();
}

function choose(settings) {
  workspace.choose(settings);
  restartAndRender();
}

function chooseLanguages() {
  const pair = { from: byId("source-language").value, to: byId("target-language").value };
  choose(nearestServedPair(pair, defaultLanguages.target.code));
}

function pick(row, text) {
  workspace.pick(row, text);
  restartAndRender();
  targetEditor.moveCaretTo(row.starts.target);
}

function onSourceInput() {
  const { value, selectionEnd } = sourceEditor.field;
  workspace.editSource(value, selectionEnd);
  if (isStarted) translator.update({ isTyping: true });
  render();
}

function onTargetInput() {
  const { value, selectionEnd } = targetEditor.field;
  const { isAccepted, completion } = workspace.editTranslation(value, selectionEnd);
  if (!isAccepted) statusBar.say("That part is not translated yet.");
  if (completion?.prefix && byId("completes").checked) {
    translator.complete(completion).catch(() => statusBar.say("Your correction stands, but could not be completed."));
  }
  render();
}

/** Open the dialog for the glossary with that id, or for a new one. The glossary that is saved is then used. */
function openGlossary(id) {
  const { to } = workspace.input;
  const from = workspace.sourceLanguage ?? dictionaryFor("auto", to)?.from ?? defaultLanguages.source.code;

  function onSaved(savedId) {
    workspace.choose({ glossary: savedId });
    workspace.discardTranslation(); // its terms have changed, even if its id has not
    restartAndRender();
  }

  editGlossary({ id, from, to, onSaved });
}

/** Return the chosen glossary's dictionary for that pair, if it has one. */
function dictionaryFor(from, to) {
  return findDictionary(workspace.input.glossary, from, to);
}

/** Return the present languages and glossary, as the fields of a file's upload. */
function uploadFields() {
  const { from, to } = workspace.input;
  const dictionary = dictionaryFor(from, to);
  return { source_lang: dictionary?.from ?? from, target_lang: to, glossary_id: dictionary?.id };
}

function listen() {
  sourceEditor.field.addEventListener("input", onSourceInput);
  targetEditor.field.addEventListener("input", onTargetInput);
  listenForUndo([sourceEditor, targetEditor], workspace, restartAndRender);

  byId("source-language").addEventListener("change", chooseLanguages);
  byId("target-language").addEventListener("change", chooseLanguages);
  byId("format").addEventListener("change", (event) => choose({ format: event.target.value }));
  byId("glossary").addEventListener("change", (event) => choose({ glossary: event.target.value }));
  byId("completes").addEventListener("change", (event) => save("completes", event.target.checked));

  onPress(byId("swap"), () => {
    workspace.swapLanguages();
    restartAndRender();
  });
  onPress(byId("edit-glossary"), () => openGlossary(workspace.input.glossary));
  onPress(byId("new-glossary"), () => {
    if (isStarted) openGlossary("");
  });

  onProblemsChanged(render);
  onRetryRequested(() => {
    if (isStarted) translator.update();
  });
}

// Starting

/** Fetch what the server offers, fit the saved input to that, and begin to translate. */
async function start(signal) {
  const settings = await loadLanguages(signal);
  defaultLanguages = settings.language;
  byId("file").accept = settings.supportedFilesFormat.join(",");
  workspace.impose(nearestServedPair(workspace.input, defaultLanguages.target.code));
  restartAndRender();

  if (settings.keyRequired) await call("models", { signal }); // fails until the user has given a valid key
  try {
    await loadGlossaries(signal);
  } catch (error) {
    // Without the store all else works. But a text that was translated with a glossary must not go on without it.
    if (workspace.input.glossary) throw error;
  }

  isStarted = true;
  if (!findGlossary(workspace.input.glossary)) workspace.impose({ glossary: "" });
  restartAndRender();
}

byId("completes").checked = load("completes") ?? true;
listen();
render();

const started = withRetries(STARTUP, start);
started.catch((error) => reportProblem(STARTUP, error));
acceptFiles(started, uploadFields);
