// Pins and names that hide nothing on a map. A map is an svg on the page, with a viewBox in screen pixels.
// A box is [left, right, top, bottom].

import { add } from "./elements.js";

export const PIN_PX = 9;
const GAP_PX = 1;
const SPIRAL = Array.from({ length: 900 }, (_, n) => [Math.cos(2.4 * n), Math.sin(2.4 * n)].map((way) => 5 * Math.sqrt(n) * way));
const SIDES = [[0, -1], [0, 1], [1, 0], [-1, 0], [0.5, -1], [-0.5, -1], [0.5, 1], [-0.5, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]];
const DISTANCES_PX = [3, 14, 28];

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const centre = ([left, right, top, bottom]) => [(left + right) / 2, (top + bottom) / 2];
export const nearestIn = ([left, right, top, bottom], [x, y]) => [clamp(x, left, right), clamp(y, top, bottom)];
export const edges = ({ x, y, width, height }) => [x, x + width, y, y + height];
const boxAt = ([x, y], [reach, rise]) => [x - reach, x + reach, y - rise, y + rise];
const overlap = (a, b) => a[0] < b[1] && b[0] < a[1] && a[2] < b[3] && b[2] < a[3];
const holds = (a, b) => a[0] <= b[0] && b[1] <= a[1] && a[2] <= b[2] && b[3] <= a[3];

/**
 * Adds pins, each {point, text, title, ...attributes}.
 * One that would cover an earlier one moves out along a spiral, and a line ties it to its point.
 */
export function addPins(map, pins) {
  const [frame, spots] = [edges(map.viewBox.baseVal), []];
  const isFree = ([x, y]) => holds(frame, boxAt([x, y], [PIN_PX, PIN_PX])) &&
    spots.every((other) => Math.hypot(other[0] - x, other[1] - y) > 2 * PIN_PX);
  for (const { point: [x, y] } of pins) {
    spots.push(SPIRAL.map(([right, down]) => [x + right, y + down]).find(isFree) ?? [x, y]);
    add(map, "polyline", { class: "tie", points: `${x},${y} ${spots.at(-1)}` });
  }
  pins.forEach(({ point, text, title, ...attributes }, index) => {
    const [pin, [x, y]] = [add(map, "g", { ...attributes, class: `pin ${attributes.class}` }), spots[index]];
    if (title) add(pin, "title", {}, title);
    add(pin, "circle", { cx: x, cy: y, r: PIN_PX });
    add(pin, "text", { x, y }, text);
  });
}

/** Where a name of this half size may stand, best first: on its box if that stays in sight, then around it. */
function spotsAround(box, [reach, rise]) {
  const [[x, y], across, down] = [centre(box), (box[1] - box[0]) / 2, (box[3] - box[2]) / 2];
  const around = DISTANCES_PX.flatMap((out) => SIDES.map(([i, j]) => [x + i * (across + reach + out), y + j * (down + rise + out)]));
  return down > rise && across > reach / 2 ? [[x, y], ...around] : around;
}

/**
 * Adds names, each {text, kind} with either its thing's `box` or its own `spots`. Returns those with no room.
 * A name stays clear of the pins, the scale, other names and the boxes in `things`, save those that hold its own.
 * A box that lies beyond the map gets none.
 */
export function addNames(map, names, things = []) {
  const frame = edges(map.viewBox.baseVal);
  const taken = [...map.querySelectorAll(".pin, .scale, .name")].map((element) => edges(element.getBBox()));
  const elements = names.map(({ text, kind }) => add(map, "text", { class: `name ${kind}` }, text.length > 32 ? `${text.slice(0, 31)}…` : text));
  // All are measured before any moves, so that the browser lays the map out once.
  const halves = elements.map((element) => element.getBBox()).map(({ width, height }) => [width / 2 + GAP_PX, height / 2 + GAP_PX]);
  return names.filter(({ box, spots }, index) => {
    const [element, half] = [elements[index], halves[index]];
    const blocked = [...taken, ...things.filter((thing) => !box || !holds(thing, box))];
    const place = (spots ?? (overlap(box, frame) ? spotsAround(box, half) : [])).map((spot) => boxAt(spot, half))
      .find((one) => holds(frame, one) && !blocked.some((other) => overlap(one, other)));
    if (!place) {
      element.remove();
      return true;
    }
    taken.push(place);
    const [x, y] = centre(place);
    element.setAttribute("x", x);
    element.setAttribute("y", y);
    if (box && !overlap(box, place)) {
      const end = nearestIn(box, [x, y]);
      element.before(add(map, "polyline", { class: "tie", points: `${end} ${nearestIn(place, end)}` }));
    }
    return false;
  });
}
