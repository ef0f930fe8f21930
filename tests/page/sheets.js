// Sheets for the tests of the page's state, and a translator that only shouts.

import { Sheet } from "../../frontend/nmtserve_frontend/page/state/sheet.js";

const length = (text) => [...text].length;

// Like the server, it counts code points, and puts a space after a Chinese full stop.
export function shout(source) {
  const sentences = [];
  let [text, position] = ["", 0];
  for (const { 0: sentence, index } of source.matchAll(/[^\s.。][^.。\n]*[.。]?/gu)) {
    text += source.slice(position, index) || (position && source[position - 1] === "。" ? " " : "");
    const [src, tgt] = [length(source.slice(0, index)), length(text)].map((first) => [
      first,
      first + length(sentence) - 1,
    ]);
    sentences.push({ src, tgt });
    [text, position] = [text + sentence.toUpperCase(), index + sentence.length];
  }
  return { text: text + source.slice(position), sentences };
}

// Returns the texts that it asked for.
export function settle(sheet, size = 1000) {
  const asked = [];
  while (!sheet.isCurrent) {
    const request = sheet.ask(size);
    asked.push(request.text);
    sheet.answer(request, shout(request.text), "en");
  }
  return asked;
}

export function sheetOf(source, settings) {
  const sheet = new Sheet({ source, from: "en", to: "de", ...settings });
  settle(sheet);
  return sheet;
}

const replaced = (text, old, next) => [text.replace(old, () => next), text.indexOf(old) + next.length];
export const retype = (sheet, old, next) => sheet.type(...replaced(sheet.work.source, old, next));
export const correct = (sheet, old, next) => sheet.correct(...replaced(sheet.translation, old, next));

export function seeded(seed) {
  const below = (limit) => Math.floor(((seed = (seed * 48271) % 2147483647) / 2147483647) * limit);
  const pick = (items) => items[below(items.length)];
  // Inserts one of those pieces somewhere, deletes a little, or both.
  function edit(text, insertions) {
    const characters = [...text];
    const [at, typed] = [below(characters.length + 1), pick(["", ...insertions])];
    const head = characters.slice(0, at).join("") + typed;
    return [head + characters.slice(at + pick([0, 0, 1, 2, 12])).join(""), head.length];
  }
  return { below, pick, edit };
}
