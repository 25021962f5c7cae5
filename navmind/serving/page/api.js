// Requests to the server. The token is kept in this module alone, so it goes when the tab does.

let token = "";

export function useToken(given) {
  token = given.trim();
}

export async function call(path, { method = "GET", json, body } = {}) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  if (json) headers["Content-Type"] = "application/json";
  const options = { method, headers, body: json ? JSON.stringify(json) : body };
  const response = await fetch(`v1${path}`, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response;
  const fault = await response.json().catch(() => ({ detail: `HTTP ${response.status}` }));
  throw Object.assign(new Error(fault.detail), { status: response.status });
}

export const read = async (path, options) => (await call(path, options)).json();
