// One exchange with the server. Addresses are relative to the page, so a path prefix carries over.

export class ApiError extends Error {
  /**
   * `status` is 0 when no reply came. `problems` are each `{ field, message }`. `fields` has each
   * one's path, then the parts of that path from the last to the first.
   */
  constructor(status, message, problems = []) {
    super(message);
    this.status = status;
    this.problems = problems;
    this.fields = problems.flatMap(({ field }) => [field, ...field.split(".").reverse()]);
  }
}

export const address = (path) => new URL(`v1/${path}`, document.baseURI).href;

/** Resolves to the reply's body. XMLHttpRequest, since fetch cannot report an upload's progress. */
export function exchange(method, path, options = {}) {
  const { key, idempotencyKey, body, signal, onProgress, asBlob = false } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    const isJson = body !== undefined && !(body instanceof FormData);
    request.open(method, address(path));
    request.responseType = asBlob ? "blob" : "json";
    if (key) request.setRequestHeader("Authorization", `Bearer ${asHeaderBytes(key)}`);
    if (idempotencyKey) request.setRequestHeader("Idempotency-Key", idempotencyKey);
    if (isJson) request.setRequestHeader("Content-Type", "application/json");
    if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onload = async () => {
      if (request.status >= 300) reject(await refusal(request));
      else if (request.response === null && request.status !== 204) reject(await refusal(request));
      else resolve(request.response);
    };
    request.onerror = () => {
      reject(
        new ApiError(0, "The server did not answer. Check that it is running, then try again."),
      );
    };
    request.onabort = () => reject(new DOMException("Stopped", "AbortError"));
    request.onloadend = () => signal?.removeEventListener("abort", abort);
    signal?.addEventListener("abort", abort);
    request.send(isJson ? JSON.stringify(body) : body);
  });
}

const asHeaderBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

async function refusal({ status, response }) {
  const problem =
    response instanceof Blob ? await new Response(response).json().catch(() => null) : response;
  const foreign =
    `The reply (status ${status}) did not come from wagwalsh. ` +
    "Check the proxy in front of it, then try again.";
  const problems = Array.isArray(problem?.errors) ? problem.errors : [];
  return new ApiError(status, problem?.detail ?? foreign, problems);
}
