// The languages that the server has, and their two menus.

import { call } from "./api.js";
import { $, setOptions } from "./dom.js";

let languages = [];

export const nameOf = (code) => languages.find((each) => each.code === code)?.name ?? code;
export const isServed = (from, to) => targetsOf(from).includes(to);

const targetsOf = (from) =>
  languages.filter(({ code }) => [code, "auto"].includes(from)).flatMap(({ targets }) => targets);

// Returns the server's settings.
export async function loadLanguages(signal) {
  const [all, settings] = await Promise.all([call("languages", { signal }), call("frontend/settings", { signal })]);
  languages = all.sort((one, other) => one.name.localeCompare(other.name));
  return settings;
}

// That pair, or the nearest that is served.
export function servedPair(from, to, fallback) {
  if (!targetsOf(from).length) from = "auto";
  return { from, to: [to, fallback].find((code) => isServed(from, code)) ?? targetsOf(from)[0] };
}

export function showLanguages({ from, to }) {
  const options = (isListed) => languages.filter(isListed).map(({ code, name }) => [code, name]);
  const targets = new Set(targetsOf(from));
  setOptions($("source-language"), [["auto", "Detect language"], ...options((each) => each.targets.length)], from);
  setOptions(
    $("target-language"),
    options(({ code }) => targets.has(code)),
    to,
  );
}
