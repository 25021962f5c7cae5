// Making elements, for the report and the server's page. Strings only ever become text and attribute values.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child === 0 || child));
  return element;
}

// The namespace is read from an element, so that a report holds no URL at all.
const SVG = document.querySelector("svg").namespaceURI;

export const $ = (id) => document.getElementById(id);
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
export const add = (parent, ...element) => parent.appendChild(svg(...element));
