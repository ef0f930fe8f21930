// Keeps values over a reload, in this tab alone, and warns before the user leaves something that would be lost.

const unsavedOwners = new Set();

/** Return the value that was saved under that name, or null. */
export function load(name) {
  return JSON.parse(sessionStorage.getItem(name));
}

/** Save a value as JSON. If the storage has no room for it, it counts as unsaved. */
export function save(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
    setUnsaved(name, false);
  } catch {
    setUnsaved(name, true);
  }
}

/** Note whether an owner, which is any value, has unsaved work. While one has, the browser asks before it leaves. */
export function setUnsaved(owner, isUnsaved) {
  if (isUnsaved) {
    unsavedOwners.add(owner);
  } else {
    unsavedOwners.delete(owner);
  }
}

addEventListener("beforeunload", (event) => {
  if (unsavedOwners.size > 0) event.preventDefault();
});
