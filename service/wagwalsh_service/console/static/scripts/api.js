// Calls to /v1, which ask for the key when the server wants one.

import { quoted } from "./format.js";
import { exchange } from "./http.js";
import { askForKey, currentKey } from "./key.js";
import { h } from "./ui/dom.js";
import { InputError } from "./ui/forms.js";

export const MAX_PAGE_SIZE = 1000;
const BLOB_LIFETIME = 60_000;

export async function call(method, path, options = {}) {
  for (;;) {
    const key = currentKey();
    try {
      return await exchange(method, path, { ...options, key });
    } catch (error) {
      if (error.status !== 401) throw error;
      if (key === currentKey()) await askForKey();
    }
  }
}

export const get = (path, signal) => call("GET", path, { signal });

export const newest = async (collection, signal) =>
  (await get(`${collection}?limit=${MAX_PAGE_SIZE}`, signal)).items;

/** File names by dataset id. A dataset that was deleted is absent. */
export async function datasetNames(signal) {
  const names = new Map();
  for (let offset = 0; ; ) {
    const { items, total } = await get(`datasets?limit=${MAX_PAGE_SIZE}&offset=${offset}`, signal);
    for (const { id, name } of items) names.set(id, name);
    offset += items.length;
    if (!items.length || offset >= total) return names;
  }
}

export async function upload(collection, file, fields = [], options = {}) {
  // A browser refuses a file that was edited since it was chosen, as if the server were away.
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new InputError(
      `${quoted(file.name)} has changed since it was chosen, or is not a file. Choose it again.`,
    );
  }
  const body = new FormData();
  for (const [name, value] of fields) body.append(name, value);
  body.append("file", file);
  return call("POST", collection, { ...options, body });
}

/** A plain link could not carry the key, so the file is fetched first. */
export async function download(path, filename) {
  const href = URL.createObjectURL(await call("GET", path, { asBlob: true }));
  h("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFETIME);
}
