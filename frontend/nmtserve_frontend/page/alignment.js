// Shows a text and its translation as words that light each other up. Text only ever goes in as text nodes.

export class AlignedWords {
  #partners = new Map();
  #sourceWords = [];
  #lit = [];

  constructor(textarea, sourceBox, targetBox, onPick) {
    Object.assign(this, { sourceBox, targetBox });
    // The source's words lie behind the textarea, so they are found by position.
    textarea.addEventListener("mousemove", ({ clientX, clientY }) => {
      this.#light(document.elementsFromPoint(clientX, clientY).find((element) => this.#partners.has(element)));
    });
    for (const type of ["keyup", "click"]) {
      textarea.addEventListener(type, () => {
        const caret = textarea.selectionStart;
        this.#light(this.#sourceWords.find(({ dataset }) => dataset.start <= caret && caret <= dataset.end));
      });
    }
    for (const type of ["mouseover", "focusin"]) targetBox.addEventListener(type, ({ target }) => this.#light(target));
    for (const box of [textarea, targetBox]) {
      for (const type of ["mouseleave", "focusout"]) box.addEventListener(type, () => this.#light());
    }
    const pick = (word) => this.#partners.has(word) && onPick(targetBox.textContent.slice(0, word.dataset.end), +word.dataset.start);
    targetBox.addEventListener("click", ({ target }) => getSelection().isCollapsed && pick(target));
    targetBox.addEventListener("keydown", (event) => {
      const word = event.target;
      const forward = getComputedStyle(targetBox).direction === "rtl" ? "ArrowLeft" : "ArrowRight";
      if (event.key === "Enter") {
        event.preventDefault();
        pick(word);
      } else if (["ArrowLeft", "ArrowRight"].includes(event.key)) {
        (event.key === forward ? word.nextElementSibling : word.previousElementSibling)?.focus();
      }
    });
  }

  showSource(text) {
    this.#partners.clear();
    this.#sourceWords = [];
    this.sourceBox.textContent = text;
  }

  show(source, { text, align = [] }) {
    const sourceWords = fill(this.sourceBox, source, align.flatMap((link) => link.src));
    const targetWords = fill(this.targetBox, text, align.flatMap((link) => link.tgt));
    this.#sourceWords = [...sourceWords.values()];
    this.#partners = new Map([...sourceWords.values(), ...targetWords.values()].map((word) => [word, []]));
    for (const { tgt, src } of align) {
      const word = targetWords.get(tgt[0].id);
      for (const origin of src.map(({ id }) => sourceWords.get(id))) {
        this.#partners.get(word).push(origin);
        this.#partners.get(origin).push(word);
      }
    }
    // Tab enters the translation once; the arrow keys move within it.
    [...targetWords.values()].forEach((word, index) => (word.tabIndex = index ? -1 : 0));
  }

  #light(word) {
    for (const element of this.#lit) element.classList.remove("lit");
    this.#lit = this.#partners.has(word) ? [word, ...this.#partners.get(word)] : [];
    for (const element of this.#lit) element.classList.add("lit");
  }
}

// Ranges count code points and include their end; JavaScript strings count UTF-16 units.
function fill(box, text, words) {
  const characters = [...text];
  const spans = new Map();
  const content = document.createDocumentFragment();
  let [position, units] = [0, 0];
  for (const { id, range: [first, last] } of words.toSorted((a, b) => a.id - b.id)) {
    if (spans.has(id)) continue;
    const [gap, span] = [characters.slice(position, first).join(""), document.createElement("span")];
    span.textContent = characters.slice(first, last + 1).join("");
    span.dataset.start = units += gap.length;
    span.dataset.end = units += span.textContent.length;
    content.append(gap, span);
    spans.set(id, span);
    position = last + 1;
  }
  box.replaceChildren(content, characters.slice(position).join(""));
  return spans;
}
