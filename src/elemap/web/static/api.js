// Talks to the server.

import { make } from "./dom.js";

/** Return the response, or throw an error with the server's `field`, `position` and `table`. */
async function request(path, parameters, options) {
  let response;
  try {
    response = await fetch(`/api/${path}?${new URLSearchParams(parameters)}`, options);
  } catch {
    const advice = options?.body
      ? "If the file has changed, choose it again."
      : "Is it still running?";
    throw Object.assign(new Error(`The server cannot be reached. ${advice}`), { passing: true });
  }
  if (response.ok) return response;
  const problem = await response
    .json()
    .catch(() => ({ error: `The server failed (${response.status}).` }));
  const passing = response.status === 429 || response.status >= 500;
  throw Object.assign(new Error(problem.error), problem, { passing });
}

export const get = async (path, parameters, signal) =>
  (await request(path, parameters, { signal })).json();

export async function post(path, parameters, signal, body) {
  return (await request(path, parameters, { method: "POST", signal, body })).json();
}

export async function download(name, path, parameters, signal, body) {
  const response = await request(path, parameters, { method: "POST", signal, body });
  const link = make("a", { href: URL.createObjectURL(await response.blob()), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

export const about = await get("about").catch((error) => {
  document.querySelector("main").prepend(make("p", { className: "problem" }, error.message));
  throw error;
});
