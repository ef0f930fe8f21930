// Makes and updates elements. Text only ever goes into the page as text nodes.

export function byId(id) {
  return document.getElementById(id);
}

/** Return a new element with those properties, and with children that are nodes or strings. */
export function element(tagName, properties, ...children) {
  const created = Object.assign(document.createElement(tagName), properties);
  created.append(...children);
  return created;
}

/** Set a node's text if it differs. Writing the same again would make a screen reader repeat it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Give a menu its options, as { value, text }, and select one. An open menu is left alone unless they have changed. */
export function setOptions(select, options, selectedValue) {
  const isPresent = ({ value, text }, index) =>
    select.options[index].value === value && select.options[index].text === text;
  const isUnchanged = select.options.length === options.length && options.every(isPresent);
  if (!isUnchanged) select.replaceChildren(...options.map(({ value, text }) => new Option(text, value)));
  if (select.value !== selectedValue) select.value = selectedValue;
}

/** Enable or disable a button for `onPress`. One that is really `disabled` would drop the keyboard's focus. */
export function setEnabled(button, isEnabled) {
  button.setAttribute("aria-disabled", !isEnabled);
}

/** Run the action when the button is pressed while it is enabled. */
export function onPress(button, action) {
  button.addEventListener("click", () => {
    if (button.getAttribute("aria-disabled") !== "true") action();
  });
}
