/** Put plain text on the clipboard, and resolve to whether the browser allowed it. */
export async function copyText(text) {
  // The Clipboard API needs HTTPS or localhost, which a server on the local network lacks.
  if (!navigator.clipboard) return copyByCommand(text);
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

/** Run the browser's Copy command with the text in place of the selection, and return whether it was allowed. */
function copyByCommand(text) {
  function supplyText(event) {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    event.stopPropagation();
  }

  document.addEventListener("copy", supplyText, { capture: true });
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", supplyText, { capture: true });
  return isCopied;
}
