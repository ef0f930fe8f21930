// Edits a glossary's name, and its terms for one pair of languages.

import { $, element, onPress, setText } from "./dom.js";
import { deleteGlossary, glossaryOf, saveGlossary, termsOf } from "./glossaries.js";
import { nameOf } from "./languages.js";
import { guard } from "./session.js";

const MOST_SHOWN = 100;
const dialog = $("glossary-dialog");
let open; // { id, from, to, before, entries, isChanged, onSaved }

// Without an id it makes a new one. `onSaved` gets the id, or "" after a deletion.
export function editGlossary(id, from, to, onSaved) {
  open = { id, from, to, entries: [], onSaved };
  $("glossary-form").reset();
  $("glossary-name").value = glossaryOf(id)?.name ?? "";
  $("delete-glossary").hidden = !id;
  setText($("glossary-title"), id ? "Edit glossary" : "New glossary");
  setText($("term-source"), nameOf(from));
  setText($("term-target"), nameOf(to));
  $("terms").replaceChildren();
  dialog.showModal();
  attempt(async (own = open) => {
    own.before = await termsOf(id, from, to);
    own.entries = [...own.before];
    if (own === open) list();
  });
}

function list() {
  const sought = $("term-search").value.trim().toLowerCase();
  const found = open.entries.filter((entry) => entry.some((term) => term && term.toLowerCase().includes(sought)));
  $("terms").replaceChildren(...found.slice(0, MOST_SHOWN).map(rowOf));
  setText(
    $("term-count"),
    found.length > MOST_SHOWN
      ? `${MOST_SHOWN} of ${found.length.toLocaleString("en")} terms. Search for the others.`
      : "",
  );
  addBlankRow();
}

function addBlankRow() {
  const entry = ["", ""];
  open.entries.push(entry);
  const row = $("terms").insertBefore(rowOf(entry), null);
  row.addEventListener("input", addBlankRow, { once: true });
}

function rowOf(entry) {
  const fields = [open.from, open.to].map((lang, side) => {
    const field = element("input", {
      value: entry[side],
      lang,
      dir: "auto",
      maxLength: 256,
      ariaLabel: `${nameOf(lang)} term`,
    });
    field.addEventListener("input", () => (entry[side] = field.value));
    field.addEventListener("paste", pasteRows);
    return field;
  });
  const remove = element("button", { type: "button", ariaLabel: "Remove this term" }, "×");
  const row = element("tr", {}, ...[...fields, remove].map((cell) => element("td", {}, cell)));
  remove.addEventListener("click", () => {
    if (!row.nextSibling) return;
    entry.fill("");
    setChanged(true);
    row.nextSibling.querySelector("input").focus();
    row.remove();
  });
  return row;
}

// Two columns, as a spreadsheet copies them.
function pasteRows(event) {
  const text = event.clipboardData.getData("text/plain");
  if (!text.includes("\t")) return;
  event.preventDefault();
  const rows = text.split(/[\r\n]+/).map((line) => line.split("\t"));
  open.entries = [...rows.map(([term, translation = ""]) => [term, translation]), ...open.entries];
  setChanged(true);
  list();
}

function checkedTerms() {
  const terms = new Map();
  for (const [term, translation] of open.entries.map((entry) => entry.map((each) => each.trim()))) {
    if (!term !== !translation)
      throw new Error(`“${term || translation}” needs its ${nameOf(term ? open.to : open.from)} term.`);
    if ((terms.get(term) ?? translation) !== translation) throw new Error(`“${term}” has two translations.`);
    if (term) terms.set(term, translation);
  }
  return terms;
}

// On a failure the dialog stays as it is.
async function attempt(work) {
  setText($("glossary-problem"), "");
  $("save-glossary").disabled = true;
  await work().catch(({ message }) => setText($("glossary-problem"), message));
  $("save-glossary").disabled = !open.before;
}

function setChanged(isChanged) {
  open.isChanged = isChanged;
  guard("glossary", isChanged);
}

function finish(id) {
  dialog.close();
  open.onSaved(id);
}

const mayClose = () => !open.isChanged || confirm("Discard your changes to the glossary?");

$("term-search").addEventListener("input", list);
$("term-search").addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
dialog.addEventListener("input", ({ target }) => target !== $("term-search") && setChanged(true));
dialog.addEventListener("cancel", (event) => mayClose() || event.preventDefault());
dialog.addEventListener("close", () => setChanged(false));
onPress($("close-glossary"), () => mayClose() && dialog.close());
onPress($("delete-glossary"), () => {
  if (confirm("Delete this glossary, with its terms in all languages?"))
    attempt(() => deleteGlossary(open.id).then(() => finish("")));
});
$("glossary-form").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(async () =>
    finish(await saveGlossary({ ...open, name: $("glossary-name").value }, open.before, checkedTerms())),
  );
});
