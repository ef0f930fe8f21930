// The languages that the server has, and their two menus.

import { call } from "./api.js";
import { byId, setOptions } from "./dom.js";

let languages = []; // each is { code, name, targets }

/** Fetch the server's languages, and resolve to its settings for the page. */
export async function loadLanguages(signal) {
  const [served, settings] = await Promise.all([call("languages", { signal }), call("frontend/settings", { signal })]);
  languages = served.sort((first, second) => first.name.localeCompare(second.name));
  return settings;
}

export function languageName(code) {
  return languages.find((language) => language.code === code)?.name ?? code;
}

export function isServed(from, to) {
  return targetsOf(from).includes(to);
}

/**
 * Return the pair if it is served.
 *
 * Otherwise an unknown source becomes "auto", and an unserved target becomes the default, or else the first.
 */
export function nearestServedPair({ from, to }, defaultTarget) {
  const servedFrom = targetsOf(from).length > 0 ? from : "auto";
  const targets = targetsOf(servedFrom);
  const servedTo = [to, defaultTarget].find((code) => targets.includes(code)) ?? targets[0];
  return { from: servedFrom, to: servedTo };
}

export function renderLanguageMenus({ from, to }) {
  const optionFor = ({ code, name }) => ({ value: code, text: name });

  const sources = languages.filter(({ targets }) => targets.length > 0);
  setOptions(byId("source-language"), [{ value: "auto", text: "Detect language" }, ...sources.map(optionFor)], from);

  const targetCodes = new Set(targetsOf(from));
  const targets = languages.filter(({ code }) => targetCodes.has(code));
  setOptions(byId("target-language"), targets.map(optionFor), to);
}

/** Return the codes that a language is translated to. For "auto", return those of all languages. */
function targetsOf(from) {
  const sources = from === "auto" ? languages : languages.filter(({ code }) => code === from);
  return sources.flatMap(({ targets }) => targets);
}
