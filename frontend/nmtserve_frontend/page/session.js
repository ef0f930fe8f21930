// What outlasts a reload, in this tab alone.

const unsaved = new Set();

export const saved = (name) => JSON.parse(sessionStorage.getItem(name));

export function save(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
    unsaved.delete(name);
  } catch {
    unsaved.add(name); // there is no room
  }
}

// The browser then asks before it leaves the page.
export function guard(name, isUnsaved) {
  unsaved[isUnsaved ? "add" : "delete"](name);
}

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
