// The stored glossaries: their menu, and reading and writing their terms.

import { call } from "./api.js";
import { $, setOptions } from "./dom.js";

const ROUTE = "v3/glossaries";
const baseOf = (code) => code.split("-")[0];
let glossaries = [];

export async function loadGlossaries(signal) {
  ({ glossaries } = await call(ROUTE, { signal }));
}

export const glossaryOf = (id) => glossaries.find(({ glossary_id }) => glossary_id === id);

// The dictionary that the server would use, as { id, from, to }. With "auto", any source will do.
export function dictionaryOf(id, from, to) {
  const fitting = (glossaryOf(id)?.dictionaries ?? [])
    .map(({ source_lang, target_lang }) => ({ id, from: source_lang, to: target_lang }))
    .filter((each) => baseOf(each.to) === baseOf(to) && (from === "auto" || baseOf(each.from) === baseOf(from)));
  return fitting.find((each) => each.to === to) ?? fitting[0];
}

export function showGlossaries(chosen, from, to) {
  const options = glossaries.map(({ glossary_id: id, name }) => [
    id,
    dictionaryOf(id, from, to) ? name : `${name} (not for this pair)`,
  ]);
  setOptions($("glossary"), [["", "None"], ...options], chosen);
  $("edit-glossary").hidden = !chosen;
}

export async function termsOf(id, from, to) {
  await loadGlossaries();
  const dictionary = dictionaryOf(id, from, to);
  if (!dictionary) return new Map();
  const { dictionaries } = await call(`${ROUTE}/${id}/entries?${query(dictionary)}`);
  return new Map(dictionaries[0].entries.split("\n").map((line) => line.split("\t")));
}

// Writes only what differs between `before` and `after`, so that a colleague's changes meanwhile stay. Returns the id.
export async function saveGlossary({ id, name, from, to }, before, after) {
  const terms = id ? await termsOf(id, from, to) : new Map();
  for (const term of before.keys()) if (!after.has(term)) terms.delete(term);
  for (const [term, translation] of after) if (before.get(term) !== translation) terms.set(term, translation);
  const pair = dictionaryOf(id, from, to) ?? { from, to };
  const body = {
    source_lang: pair.from,
    target_lang: pair.to,
    entries: Array.from(terms, (entry) => entry.join("\t")).join("\n"),
  };
  if (!id) {
    ({ glossary_id: id } = await call(ROUTE, { body: { name, dictionaries: terms.size ? [body] : [] } }));
  } else {
    if (terms.size) await call(`${ROUTE}/${id}/dictionaries`, { method: "PUT", body });
    else if (pair.id) await call(`${ROUTE}/${id}/dictionaries?${query(pair)}`, { method: "DELETE" });
    if (name !== glossaryOf(id)?.name) await call(`${ROUTE}/${id}`, { method: "PATCH", body: { name } });
  }
  await loadGlossaries();
  return id;
}

export async function deleteGlossary(id) {
  await call(`${ROUTE}/${id}`, { method: "DELETE" });
  await loadGlossaries();
}

const query = ({ from, to }) => new URLSearchParams({ source_lang: from, target_lang: to });
