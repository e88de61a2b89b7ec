// What was typed but not yet sent, kept for as long as this browser tab lives.

const PREFIX = "wagwalsh-draft:";

/** The value last saved under `key`, or undefined. */
export function readDraft(key) {
  try {
    return JSON.parse(sessionStorage.getItem(PREFIX + key)) ?? undefined;
  } catch {
    return undefined; // The browser forbids storage.
  }
}

export function saveDraft(key, value) {
  try {
    sessionStorage.setItem(PREFIX + key, JSON.stringify(value ?? null));
  } catch {
    // Storage is full or forbidden. The form still works, and forgets on leaving.
  }
}

export function forgetDrafts() {
  for (const key of Object.keys(sessionStorage))
    if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
}
