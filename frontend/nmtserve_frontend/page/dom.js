// Text only ever goes into the page as text nodes.

export const $ = (id) => document.getElementById(id);

export function element(name, properties, ...children) {
  const created = Object.assign(document.createElement(name), properties);
  created.append(...children);
  return created;
}

// Writing the same again would make a screen reader repeat it.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Leaves an open menu alone unless its options have changed.
export function setOptions(select, options, value) {
  const present = Array.from(select.options, (option) => [option.value, option.text]);
  if (JSON.stringify(present) !== JSON.stringify(options))
    select.replaceChildren(...options.map(([code, name]) => new Option(name, code)));
  if (select.value !== value) select.value = value;
}

// A button that is `disabled` would drop the keyboard's focus.
export function setEnabled(button, isEnabled) {
  button.setAttribute("aria-disabled", !isEnabled);
}

export function onPress(button, action) {
  button.addEventListener("click", () => button.getAttribute("aria-disabled") !== "true" && action());
}
