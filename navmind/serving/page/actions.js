// Running what the user asks for, and showing why it failed.

import { $ } from "./shared/elements.js";

// The server's messages begin in lower case. One that begins with a file's name is left so.
export const sentence = (message) => message.replace(/^(?=[a-z]+ )./, (letter) => letter.toUpperCase());

// Clears every earlier error, and shows this work's failure in the element `faults`.
// No button is ever disabled meanwhile, since that would take the focus from it.
export async function attempt(faults, work) {
  for (const element of document.querySelectorAll("p.fault[role=alert], #offline")) element.textContent = "";
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") $(faults).textContent = sentence(error.message);
  }
}

export function on(id, type, faults, handler) {
  $(id).addEventListener(type, (event) => {
    event.preventDefault();
    attempt(faults, () => handler(event));
  });
}

// Gives a function that aborts the signal that it gave before, and gives a new one.
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
