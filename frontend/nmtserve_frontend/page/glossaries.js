// The stored glossaries: their menu, and reading and writing their terms. A glossary has a dictionary for each pair of
// languages.

import { call } from "./api.js";
import { byId, setOptions } from "./dom.js";

const ROUTE = "v3/glossaries";

let glossaries = [];

export async function loadGlossaries(signal) {
  const reply = await call(ROUTE, { signal });
  glossaries = reply.glossaries;
}

export function findGlossary(id) {
  return glossaries.find(({ glossary_id }) => glossary_id === id);
}

/** Return the glossary's dictionary that the server would use, as { id, from, to }. From "auto", any source will do. */
export function findDictionary(id, from, to) {
  const dictionaries = findGlossary(id)?.dictionaries ?? [];
  const fitting = dictionaries
    .map(({ source_lang, target_lang }) => ({ id, from: source_lang, to: target_lang }))
    .filter((dictionary) => from === "auto" || isSameBaseLanguage(dictionary.from, from))
    .filter((dictionary) => isSameBaseLanguage(dictionary.to, to));
  return fitting.find((dictionary) => dictionary.to === to) ?? fitting[0];
}

/** Return whether two codes differ in their variant at most, as "pt" and "pt-BR" do. */
function isSameBaseLanguage(first, second) {
  return first.split("-")[0] === second.split("-")[0];
}

export function renderGlossaryMenu(chosenId, from, to) {
  const options = glossaries.map(({ glossary_id: id, name }) => ({
    value: id,
    text: findDictionary(id, from, to) ? name : `${name} (not for this pair)`,
  }));
  setOptions(byId("glossary"), [{ value: "", text: "None" }, ...options], chosenId);
  byId("edit-glossary").hidden = !chosenId;
}

/** Resolve to a Map from each term to its translation, as the server has them now. */
export async function fetchTerms(id, from, to) {
  await loadGlossaries();
  const dictionary = findDictionary(id, from, to);
  if (!dictionary) return new Map();

  const reply = await call(`${ROUTE}/${id}/entries?${pairQuery(dictionary)}`);
  const lines = reply.dictionaries[0].entries.split("\n");
  return new Map(lines.map((line) => line.split("\t")));
}

/**
 * Save a glossary's name and its terms for one pair, and resolve to its id. Without an id, it makes a new one.
 *
 * Only what differs between the old and the new terms is written, so that a colleague's changes meanwhile stay.
 */
export async function saveGlossary({ id, name, from, to }, oldTerms, newTerms) {
  const terms = id ? await fetchTerms(id, from, to) : new Map();
  for (const term of oldTerms.keys()) {
    if (!newTerms.has(term)) terms.delete(term);
  }
  for (const [term, translation] of newTerms) {
    if (oldTerms.get(term) !== translation) terms.set(term, translation);
  }

  let savedId = id;
  if (id) {
    await updateGlossary({ id, name, from, to }, terms);
  } else {
    savedId = await createGlossary({ name, from, to }, terms);
  }
  await loadGlossaries();
  return savedId;
}

async function createGlossary({ name, from, to }, terms) {
  const dictionaries = terms.size > 0 ? [dictionaryBody({ from, to }, terms)] : [];
  const reply = await call(ROUTE, { body: { name, dictionaries } });
  return reply.glossary_id;
}

async function updateGlossary({ id, name, from, to }, terms) {
  const existing = findDictionary(id, from, to);
  if (terms.size > 0) {
    const body = dictionaryBody(existing ?? { from, to }, terms);
    await call(`${ROUTE}/${id}/dictionaries`, { method: "PUT", body });
  } else if (existing) {
    await call(`${ROUTE}/${id}/dictionaries?${pairQuery(existing)}`, { method: "DELETE" });
  }
  if (name !== findGlossary(id)?.name) await call(`${ROUTE}/${id}`, { method: "PATCH", body: { name } });
}

export async function deleteGlossary(id) {
  await call(`${ROUTE}/${id}`, { method: "DELETE" });
  await loadGlossaries();
}

function dictionaryBody({ from, to }, terms) {
  const lines = Array.from(terms, ([term, translation]) => `${term}\t${translation}`);
  return { source_lang: from, target_lang: to, entries: lines.join("\n") };
}

function pairQuery({ from, to }) {
  return new URLSearchParams({ source_lang: from, target_lang: to });
}
