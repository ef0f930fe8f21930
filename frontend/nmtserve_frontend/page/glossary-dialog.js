// The dialog that edits a glossary's name, and its terms for one pair of languages.

import { byId, element, onPress, setText } from "./dom.js";
import { deleteGlossary, fetchTerms, findGlossary, saveGlossary } from "./glossaries.js";
import { languageName } from "./languages.js";
import { setUnsaved } from "./session.js";

const MAX_ROWS_SHOWN = 100;
const MAX_TERM_LENGTH = 256;

const dialog = byId("glossary-dialog");
const searchField = byId("term-search");

/**
 * What is being edited.
 *
 * @type {object}
 * @property {string} id - The glossary's, or "" for a new one.
 * @property {string} from
 * @property {string} to
 * @property {Map<string, string>} [savedTerms] - As the server had them, once they have been fetched.
 * @property {{term: string, translation: string}[]} entries - As the user has them, with blank ones.
 * @property {boolean} isChanged
 * @property {(id: string) => void} onSaved
 */
let draft;

/** Open the dialog. Without an id it makes a new glossary. `onSaved` gets the id, or "" after a deletion. */
export function editGlossary({ id, from, to, onSaved }) {
  draft = { id, from, to, entries: [], isChanged: false, onSaved };
  byId("glossary-form").reset();
  byId("glossary-name").value = findGlossary(id)?.name ?? "";
  byId("delete-glossary").hidden = !id;
  setText(byId("glossary-title"), id ? "Edit glossary" : "New glossary");
  setText(byId("term-source"), languageName(from));
  setText(byId("term-target"), languageName(to));
  byId("terms").replaceChildren();
  dialog.showModal();
  attempt(loadTerms);
}

async function loadTerms() {
  const loading = draft; // the dialog may be opened again before the terms arrive
  loading.savedTerms = await fetchTerms(loading.id, loading.from, loading.to);
  loading.entries = Array.from(loading.savedTerms, ([term, translation]) => ({ term, translation }));
  if (loading === draft) renderTerms();
}

/** List the entries that match the search, and a blank row after them. */
function renderTerms() {
  const query = searchField.value.trim().toLowerCase();
  const matches = (text) => text !== "" && text.toLowerCase().includes(query);
  const found = draft.entries.filter(({ term, translation }) => matches(term) || matches(translation));
  byId("terms").replaceChildren(...found.slice(0, MAX_ROWS_SHOWN).map(tableRowFor));
  addBlankRow();

  const notice = `${MAX_ROWS_SHOWN} of ${found.length.toLocaleString("en")} terms. Search for the others.`;
  setText(byId("term-count"), found.length > MAX_ROWS_SHOWN ? notice : "");
}

/** Add a row for a new term. Typing in it adds the next. */
function addBlankRow() {
  const entry = { term: "", translation: "" };
  draft.entries.push(entry);
  const row = tableRowFor(entry);
  row.addEventListener("input", addBlankRow, { once: true });
  byId("terms").append(row);
}

function tableRowFor(entry) {
  const removeButton = element("button", { type: "button", ariaLabel: "Remove this term" }, "×");
  const controls = [fieldFor(entry, "term", draft.from), fieldFor(entry, "translation", draft.to), removeButton];
  const row = element("tr", {}, ...controls.map((control) => element("td", {}, control)));

  removeButton.addEventListener("click", () => {
    const nextRow = row.nextSibling;
    if (!nextRow) return; // the blank row stays
    entry.term = "";
    entry.translation = "";
    setChanged(true);
    nextRow.querySelector("input").focus();
    row.remove();
  });
  return row;
}

/** Return a text field that edits one property of the entry. */
function fieldFor(entry, property, language) {
  const field = element("input", {
    value: entry[property],
    lang: language,
    dir: "auto",
    maxLength: MAX_TERM_LENGTH,
    ariaLabel: `${languageName(language)} term`,
  });
  field.addEventListener("input", () => {
    entry[property] = field.value;
  });
  field.addEventListener("paste", pasteColumns);
  return field;
}

/** Add an entry for each pasted line, if the text has columns, as a spreadsheet copies them. */
function pasteColumns(event) {
  const text = event.clipboardData.getData("text/plain");
  if (!text.includes("\t")) return;
  event.preventDefault();

  const pasted = text.split(/[\r\n]+/).map((line) => {
    const [term, translation = ""] = line.split("\t");
    return { term, translation };
  });
  draft.entries = [...pasted, ...draft.entries];
  setChanged(true);
  renderTerms();
}

/** Return the entries as a Map, without the blank ones. Throw if one is half filled in, or contradicts another. */
function validatedTerms() {
  const terms = new Map();
  for (const entry of draft.entries) {
    const term = entry.term.trim();
    const translation = entry.translation.trim();
    if (!term && !translation) continue;
    if (!translation) throw new Error(`“${term}” needs its ${languageName(draft.to)} term.`);
    if (!term) throw new Error(`“${translation}” needs its ${languageName(draft.from)} term.`);
    if (terms.has(term) && terms.get(term) !== translation) throw new Error(`“${term}” has two translations.`);
    terms.set(term, translation);
  }
  return terms;
}

async function saveDraft() {
  const { id, from, to, savedTerms } = draft;
  const name = byId("glossary-name").value;
  const savedId = await saveGlossary({ id, name, from, to }, savedTerms, validatedTerms());
  finish(savedId);
}

async function deleteDraft() {
  await deleteGlossary(draft.id);
  finish("");
}

/** Run a call to the server, with Save disabled meanwhile. On a failure the dialog says why, and stays as it is. */
async function attempt(action) {
  setText(byId("glossary-problem"), "");
  byId("save-glossary").disabled = true;
  try {
    await action();
  } catch (error) {
    setText(byId("glossary-problem"), error.message);
  }
  byId("save-glossary").disabled = !draft.savedTerms;
}

function setChanged(isChanged) {
  draft.isChanged = isChanged;
  setUnsaved("glossary", isChanged);
}

function finish(id) {
  dialog.close();
  draft.onSaved(id);
}

/** Return whether the dialog may close. If it has changes, that is the user's answer. */
function mayClose() {
  return !draft.isChanged || confirm("Discard your changes to the glossary?");
}

searchField.addEventListener("input", renderTerms);
searchField.addEventListener("keydown", (event) => {
  if (event.key === "Enter") event.preventDefault(); // it would submit the form
});

dialog.addEventListener("input", (event) => {
  if (event.target !== searchField) setChanged(true);
});
dialog.addEventListener("cancel", (event) => {
  if (!mayClose()) event.preventDefault();
});
dialog.addEventListener("close", () => setChanged(false));

onPress(byId("close-glossary"), () => {
  if (mayClose()) dialog.close();
});
onPress(byId("delete-glossary"), () => {
  if (confirm("Delete this glossary, with its terms in all languages?")) attempt(deleteDraft);
});
byId("glossary-form").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(saveDraft);
});
