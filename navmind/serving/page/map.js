// The map from above, in screen pixels so that its words keep their size on a phone.
// +X runs to the right; with Y up +Z runs down, and with Z up +Y runs up. Upside down, that axis is reversed.

import { add, html } from "./shared/elements.js";
import { addNames, addPins, centre } from "./shared/labels.js";

const MARGIN_M = 0.8;
const [LEAST_HEIGHT_PX, AROUND_MAP_PX] = [360, 250];

const corners = ([xmin, xmax, vmin, vmax]) => [[xmin, vmin], [xmax, vmin], [xmax, vmax], [xmin, vmax]];
const area = ([xmin, xmax, vmin, vmax]) => (xmax - xmin) * (vmax - vmin);
const range = (values) => values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);
const bounds = (points) => [0, 1].flatMap((axis) => range(points.map((point) => point[axis])));
export const letter = (index) => String.fromCharCode(65 + (index % 26));

// Hues are spread evenly, and dealt by the golden ratio so that rooms with near ids get far ones.
function paint(element, index, count) {
  const turn = (one) => (one * 0.618) % 1;
  const rank = [...Array(count).keys()].filter((other) => turn(other) < turn(index)).length;
  if (index >= 0) element.style.setProperty("--colour", `hsl(${50 + (360 * rank) / count} 80% ${rank % 2 ? 76 : 85}%)`);
  return element;
}

// A language model's map has no rooms, only groups of landmarks.
export function keys({ rooms, map }, choose) {
  if (!rooms.length) return map.regions.map(({ label }, index, all) => paint(html("span", {}, label), index, all.length));
  return rooms.map(({ id, label }, index) => {
    const isShared = rooms.some((room) => room.label === label && room.id !== id);
    const key = html("button", { type: "button", onclick: () => choose(`room #${id}`) }, isShared ? `${label} #${id}` : label);
    return paint(key, index, rooms.length);
  });
}

// The piece of the map around a box.
export function smallMap(svg, box) {
  const [[x, y], side] = [centre(box), 1.3 * Math.max(box[1] - box[0], box[3] - box[2], 20)];
  const piece = add(svg, "svg", { viewBox: `${x - side / 2} ${y - side / 2} ${side} ${side}`, "aria-hidden": "true" });
  for (const layer of svg.querySelectorAll(":scope > :is(image, .room, .landmark)")) piece.append(layer.cloneNode());
  return svg.removeChild(piece);
}

// From the floor's metres to pixels, with room for all these points.
function fit(points, down, width) {
  const [left, right, top, bottom] = bounds(points.map(([x, v]) => [x, down * v]));
  const [across, along] = [right - left + 2 * MARGIN_M, bottom - top + 2 * MARGIN_M];
  const scale = Math.min(width / across, Math.max(LEAST_HEIGHT_PX, innerHeight - AROUND_MAP_PX) / along);
  const at = ([x, v]) => [width / 2 + (x - (left + right) / 2) * scale, (down * v - top + MARGIN_M) * scale];
  return { scale, at, height: along * scale };
}

function addTopView(svg, view, at) {
  const [[x, y], ...ends] = view.corners.map(at);
  const transform = `matrix(${ends.map((end) => [end[0] - x, end[1] - y])},${x},${y})`;
  for (const [kind, png] of [["ground", view.png], ["walls", view.walls_png]]) {
    add(svg, "image", { class: kind, href: `data:image/png;base64,${png}`, width: 1, height: 1, preserveAspectRatio: "none", transform });
  }
}

// Points inside a shape, those nearest its middle first.
function spotsIn(shape) {
  const { x, y, width, height } = shape.getBBox();
  const steps = [0, -1, 1, -2, 2, -3, 3];
  return steps.flatMap((i) => steps.map((j) => [i, j])).sort((a, b) => Math.hypot(...a) - Math.hypot(...b))
    .map(([i, j]) => [x + (width * (i + 4)) / 8, y + (height * (j + 4)) / 8])
    .filter((spot) => shape.isPointInFill(new DOMPoint(...spot)));
}

// A click calls `choose` with the words for an object or a room, or `pick` with a candidate.
export function draw(svg, { map, layout, rooms, up, upside_down }, { route, candidates }, { choose, pick }) {
  const mirror = upside_down ? -1 : 1;
  const stops = route ? [route.origin, ...route.steps.map((step) => step.waypoint)] : [];
  const all = [...layout.floor.flat(), ...layout.track, ...map.landmarks.flatMap((lm) => corners(lm.bbox)), ...stops];
  const width = svg.parentElement.clientWidth;
  const { scale, at, height } = fit(all.length ? all : [[0, 0]], up === "z" ? -mirror : mirror, width);
  // Routes and candidates name a thing by its box, which overstates it if the building is not square to the axes.
  const shapes = [...layout.outlines, ...rooms.map(({ outline }) => ({ bbox: bounds(outline), points: outline }))];
  const outline = (bbox) => shapes.find((one) => one.bbox.every((side, i) => Math.abs(side - bbox[i]) < 0.01))?.points ?? corners(bbox);
  const boxOf = ({ bbox }) => bounds(outline(bbox).map(at));
  const shape = (tag, kind, points) => add(svg, tag, { class: kind, points: points.map(at).join(" ") });
  const button = (kind, points, title, onclick) => {
    const polygon = Object.assign(shape("polygon", kind, points), { onclick });
    add(polygon, "title", {}, title);
    return polygon;
  };
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);

  const roomNames = rooms.map(({ id, label, outline: points }, index) => {
    const room = button("room", points, `${label}, room #${id}`, () => choose(`room #${id}`));
    return { text: label, kind: "of-room", spots: spotsIn(paint(room, index, rooms.length)) };
  });
  if (layout.top_view) addTopView(svg, layout.top_view, at);
  shape("polyline", "track", layout.track);
  // The small come last, so that a click reaches a lamp on a table.
  const objects = layout.outlines.filter((one) => one.is_in_view).sort((a, b) => area(b.bbox) - area(a.bbox));
  for (const { id, label, points } of objects) {
    button("object", points, `${label} #${id}`, () => choose(`#${id}`));
  }
  for (const { id, label, bbox } of layout.top_view ? [] : map.landmarks) {
    const landmark = button("landmark", outline(bbox), label, () => choose(`the ${label}`));
    paint(landmark, map.regions.findIndex((region) => region.landmarks.includes(id)), map.regions.length);
  }
  if (route) {
    shape("polygon", "goal", outline(route.goal.bbox));
    const way = [route.origin, ...route.steps.flatMap((step) => [...step.via, step.waypoint])];
    for (const part of ["casing", "leg"]) shape("polyline", part, way);
  }
  const marks = candidates.map((one) => button("candidate", outline(one.bbox), one.description, () => pick(one)));
  const bar = add(svg, "g", { class: "scale" });
  add(bar, "path", { d: `M4 ${height - 4}h${scale}` });
  add(bar, "text", { x: 4, y: height - 13 }, "1 m");

  const camera = add(svg, "g", { class: "camera", visibility: "hidden" });
  add(camera, "path", { d: "M0 0L28 -28A40 40 0 0 1 28 28Z" });
  add(camera, "circle", { r: 6 });
  addPins(svg, [
    ...stops.map((stop, number) => ({ class: number ? "stop" : "stop start", point: at(stop), text: number || "S" })),
    // A candidate's letter stands at its corner, and leaves it in sight.
    ...candidates.map(boxOf).map(([, right, top], index) => ({ class: "letter", point: [right, top], text: letter(index) })),
  ]);
  addNames(svg, roomNames);
  // A goal that is a landmark or a room too is named once.
  const things = new Map([...(route ? [route.goal] : []), ...map.landmarks].map((thing) => [`${thing.bbox}`, thing]));
  const named = [...things.values()].filter(({ label }) => label !== "doorway" && !rooms.some((room) => room.label === label));
  addNames(svg, named.map((thing) => ({ text: thing.label, kind: "of-object", box: boxOf(thing) })), named.map(boxOf));

  return {
    boxOf,
    light(lit) {
      for (const parts of [marks, svg.querySelectorAll(".letter")]) parts.forEach((part, index) => part.classList.toggle("lit", index === lit));
    },
    moveCamera(pose) {
      const [point, turn] = up === "z" ? [[pose.x, pose.y], -pose.yaw] : [[pose.x, pose.z], 90 - pose.yaw];
      camera.setAttribute("transform", `translate(${at(point)}) rotate(${mirror * turn})`);
      camera.removeAttribute("visibility");
    },
  };
}
