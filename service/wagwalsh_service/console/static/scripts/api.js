// Calls to /v1, which ask for the key when the server wants one.

import { quoted } from "./format.js";
import { exchange } from "./http.js";
import { askForKey, currentKey } from "./key.js";
import { h } from "./ui/dom.js";
import { InputError } from "./ui/forms.js";

export const MAX_PAGE_SIZE = 1000;
const BLOB_LIFETIME = 60_000;

// The idempotency keys of POSTs that may or may not have been carried out, by request.
const unsettled = new Map();

/**
 * A POST that is repeated after its reply was lost has the same idempotency key, so it acts once.
 * Two POSTs to a path are the same if their `intent` is, which by default is the body.
 */
export async function call(method, path, options = {}) {
  if (method !== "POST") return withKey(method, path, options);
  const request = JSON.stringify([path, options.intent ?? options.body]);
  // `randomUUID` is absent from a page that is served without TLS.
  const idempotencyKey =
    unsettled.get(request) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unsettled.set(request, idempotencyKey);
  try {
    const reply = await withKey(method, path, { ...options, idempotencyKey });
    unsettled.delete(request);
    return reply;
  } catch (error) {
    if (error.status === 422) unsettled.delete(request);
    throw error;
  }
}

async function withKey(method, path, options) {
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
  for (let offset = 0; ;) {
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
  const intent = [file.name, file.size, file.lastModified, fields];
  return call("POST", collection, { ...options, body, intent });
}

/** A plain link could not carry the key, so the file is fetched first. */
export async function download(path, filename) {
  const href = URL.createObjectURL(await call("GET", path, { asBlob: true }));
  h("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFETIME);
}
