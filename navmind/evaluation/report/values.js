// Reading the values that page.py stored, and writing numbers.

const count = (number) => number.toLocaleString("en");
const metres = (value, digits = 1) => (value == null ? "–" : `${value.toFixed(digits)} m`);

/** The record that page.py stored in the element with this id. */
async function unpack(id) {
  const bytes = Uint8Array.from(atob($(id).textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
