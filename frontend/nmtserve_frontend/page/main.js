import { AlignedWords } from "./alignment.js";
import { call, key } from "./api.js";

const TYPING_PAUSE_MS = 300;
const RETRY_MS = 3000;
const ALTERNATIVES = 5;
const WARNINGS = {
  unrelated: "The model only invented something, so this is left as it was",
  other_language: "This is in another language, and left as it was",
  cut_off: "The translation was cut off",
  looping: "The translation repeats itself",
  too_short: "Part of this may be missing",
  too_long: "The translation may have additions",
  altered: "A number or a name may have changed",
  untranslated: "This was left untranslated",
  unknown_character: "A letter is missing from the translation",
  low_confidence: "The model is unsure of this",
};

const $ = (id) => document.getElementById(id);
const format = () => document.querySelector("[name=format]:checked").value;
const words = new AlignedWords($("source"), $("source-words"), $("target"), correctFrom);
let languages = [];
let timer;
let current = new AbortController();

// Only the newest request may touch the page.
function supersede() {
  clearTimeout(timer);
  current.abort();
  current = new AbortController();
  return current.signal;
}

function translateSoon() {
  supersede();
  timer = setTimeout(translate, TYPING_PAUSE_MS);
}

async function translate(count = 1) {
  const signal = supersede();
  const text = $("source").value;
  $("target").ariaBusy = true;
  try {
    if (!languages.length) await loadLanguages();
    const [[hypotheses], detected] = text.trim() ? await request(text, count, signal) : [[[{ text: "" }]]];
    if (signal.aborted) return;
    $("problem").hidden = $("key-form").hidden = true;
    $("detected").textContent = detected ? `Detected: ${detected}` : "";
    listAlternatives(text, count > 1 ? hypotheses : []);
    show(text, hypotheses[0]);
  } catch (error) {
    if (signal.aborted) return;
    show(text, { text: "" });
    showProblem(error);
  }
  $("target").ariaBusy = false;
}

async function request(text, count, signal) {
  const config = { source: $("source-language").value, target: $("target-language").value, format: format(), n_best: count };
  const prefix = format() === "text" ? $("prefix").value : "";
  const { tgt, detected } = await call("translate", { src: [{ text, target_prefix: prefix }], options: { config } }, signal);
  return [tgt, languages.find(({ code }) => code === detected?.[0])?.name];
}

function show(source, hypothesis) {
  words.show(source, hypothesis);
  $("target").lang = $("target-language").value;
  $("score").textContent = hypothesis.score ? `Score ${hypothesis.score.toFixed(2)}` : "";
  $("copy").disabled = $("tools").hidden = !hypothesis.text;
  if ($("prefix").value) $("tools").hidden = false;
  $("correction").style.visibility = format() === "text" ? "" : "hidden";
  const warnings = (hypothesis.warnings ?? []).map(({ kind, range: [first, last] }) =>
    element("li", `${WARNINGS[kind] ?? kind}: `, element("bdi", `“${[...source].slice(first, last + 1).join("")}”`)),
  );
  $("warnings").replaceChildren(...warnings);
}

function listAlternatives(source, hypotheses) {
  const buttons = hypotheses.map((hypothesis, index) => {
    const score = Object.assign(element("span", hypothesis.score.toFixed(2)), { className: "quiet" });
    const button = Object.assign(element("button", element("bdi", hypothesis.text), score), { ariaPressed: index === 0 });
    button.addEventListener("click", () => {
      for (const other of buttons) other.ariaPressed = other === button;
      show(source, hypothesis);
    });
    return button;
  });
  const hadFocus = document.activeElement === $("find-alternatives");
  $("alternatives").replaceChildren(...buttons.map((button) => element("li", button)));
  $("find-alternatives").hidden = buttons.length > 0;
  if (hadFocus) buttons[0]?.focus();
}

function showProblem({ message, status }) {
  $("problem").textContent = message;
  $("problem").hidden = false;
  $("key-form").hidden = status !== 401;
  if (status === 503 || !status) timer = setTimeout(translate, RETRY_MS);
}

function correctFrom(prefix, wordStart) {
  if (format() !== "text") return;
  $("prefix").value = prefix;
  $("prefix").focus();
  $("prefix").setSelectionRange(wordStart, prefix.length);
}

async function loadLanguages() {
  const [all, settings] = await Promise.all([call("languages"), call("frontend/settings")]);
  languages = all.toSorted((a, b) => a.name.localeCompare(b.name));
  const sources = languages.filter(({ targets }) => targets.length);
  $("source-language").replaceChildren(new Option("Detect language", "auto"), ...sources.map(({ name, code }) => new Option(name, code)));
  listTargets(settings.language.target.code);
}

function listTargets(wanted) {
  const source = $("source-language").value;
  const reachable = new Set(languages.filter(({ code }) => [code, "auto"].includes(source)).flatMap(({ targets }) => targets));
  const options = languages.filter(({ code }) => reachable.has(code)).map(({ name, code }) => new Option(name, code, false, code === wanted));
  $("target-language").replaceChildren(...options);
}

function element(name, ...children) {
  const created = document.createElement(name);
  created.append(...children);
  return created;
}

function startOver(then) {
  $("prefix").value = "";
  listAlternatives("", []);
  then();
}

$("source").addEventListener("input", () => {
  words.showSource($("source").value);
  startOver(translateSoon);
});
$("source-language").addEventListener("change", () => listTargets($("target-language").value));
for (const id of ["source-language", "target-language", "format"]) $(id).addEventListener("change", () => startOver(translate));
$("prefix").addEventListener("input", translateSoon);
$("clear").addEventListener("click", () => startOver(translate));
$("find-alternatives").addEventListener("click", () => translate(ALTERNATIVES));
// navigator.clipboard needs HTTPS or localhost, which a server on the local network lacks.
$("copy").addEventListener("click", () => {
  getSelection().selectAllChildren($("target"));
  document.execCommand("copy");
});
$("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  key.set($("key").value.trim());
  translate();
});
translate();
