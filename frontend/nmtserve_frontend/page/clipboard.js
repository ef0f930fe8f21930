// Resolves to whether the browser allowed it.
export async function copyText(text) {
  if (navigator.clipboard)
    return navigator.clipboard.writeText(text).then(
      () => true,
      () => false,
    );
  // That needs HTTPS or localhost, which a server on the local network lacks.
  const write = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("copy", write, true);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", write, true);
  return isCopied;
}
