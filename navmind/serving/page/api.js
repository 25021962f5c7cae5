// Requests to the server. The token is kept for this tab alone, so it outlasts a reload and goes when the tab does.

const NO_ANSWER = "The server does not answer.";

export function useToken(given) {
  const odd = given.trim().match(/[^ -~]/u);
  if (odd) throw new Error(`A token has only plain letters, digits and signs, and this one has ${odd[0]}`);
  sessionStorage.token = given.trim();
}

const authorisation = () => (sessionStorage.token ? { Authorization: `Bearer ${sessionStorage.token}` } : {});

function failure(status, fault) {
  if (status === 401) dispatchEvent(new Event("unauthorised"));
  return Object.assign(new Error(fault?.detail ?? `The server failed, with HTTP status ${status}.`), { status, ...fault });
}

// Gives the answer as JSON, or as a blob. Once `signal` is aborted it throws an AbortError, whatever came.
export async function call(path, { method = "GET", json, signal, as = "json" } = {}) {
  const headers = { ...authorisation(), ...(json && { "Content-Type": "application/json" }) };
  const response = await fetch(`v1${path}`, { method, headers, signal, body: JSON.stringify(json) }).catch(() => null);
  const body = await response?.[response.ok ? as : "json"]().catch(() => null);
  signal?.throwIfAborted();
  if (response && !response.ok) throw failure(response.status, body);
  if (!body && response?.status !== 204) throw new Error(NO_ANSWER);
  return body;
}

// Posts a form, and reports the share that is sent, which fetch cannot.
export function send(path, form, signal, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `v1${path}`);
    request.responseType = "json";
    for (const header of Object.entries(authorisation())) request.setRequestHeader(...header);
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onload = () => (request.status < 300 ? resolve(request.response) : reject(failure(request.status, request.response)));
    request.onerror = () => reject(new Error(NO_ANSWER));
    request.onabort = () => reject(signal.reason);
    signal.onabort = () => request.abort();
    request.send(form);
  });
}
