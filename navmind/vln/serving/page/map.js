// The map from above. Either way +X runs to the right; with Y up +Z runs down, and with Z up +Y runs up.
// In a world that is upside down, that second axis runs the other way.

const COLOURS = ["#a8dccb", "#fdc3ab", "#c0cbe4", "#f2bfde", "#cde9a1", "#ffea8e", "#f0dec3", "#d5d5d5"];
const [WIDTH, HEIGHT] = [900, 760];
const MARGIN_M = 0.8;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const corners = ([xmin, xmax, vmin, vmax]) => [[xmin, vmin], [xmax, vmin], [xmax, vmax], [xmin, vmax]];

function paint(element, region) {
  if (region >= 0) element.style.setProperty("--colour", COLOURS[region % COLOURS.length]);
  return element;
}

export function regionKeys(map) {
  return map.regions.map(({ label }, index) =>
    paint(Object.assign(document.createElement("span"), { textContent: label }), index));
}

// From the floor's metres to the drawing's units, with room for all these points.
function fit(points, down) {
  const range = (values) => [Math.min(...values) - MARGIN_M, Math.max(...values) + MARGIN_M];
  const [left, right] = range(points.map(([x]) => x));
  const [top, bottom] = range(points.map(([, v]) => down * v));
  const scale = Math.min(WIDTH / (right - left), HEIGHT / (bottom - top));
  const at = ([x, v]) => [(x - left) * scale, (down * v - top) * scale];
  return { scale, at, width: (right - left) * scale, height: (bottom - top) * scale };
}

// Gives a function that moves the camera to a pose.
export function draw(svg, { map, layout, up, upside_down }, route) {
  const mirror = upside_down ? -1 : 1;
  const stops = route ? [route.origin, ...route.steps.map((step) => step.waypoint)] : [];
  const all = [...layout.floor.flat(), ...layout.track, ...map.landmarks.flatMap((lm) => corners(lm.bbox)), ...stops];
  const { scale, at, width, height } = fit(all.length ? all : [[0, 0]], up === "z" ? -mirror : mirror);
  const line = (points) => points.map(at).join(" ");
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);

  add(svg, "path", { class: "floor", d: layout.floor.map((ring) => `M${line(ring)}Z`).join("") });
  add(svg, "polyline", { class: "track", points: line(layout.track) });
  for (const { id, label, bbox } of map.landmarks) {
    const box = add(svg, "polygon", { class: label === "doorway" ? "landmark doorway" : "landmark", points: line(corners(bbox)) });
    add(paint(box, map.regions.findIndex((region) => region.landmarks.includes(id))), "title", {}, label);
  }
  if (route) {
    add(svg, "polygon", { class: "goal", points: line(corners(route.goal.bbox)) });
    const way = [route.origin, ...route.steps.flatMap((step) => [...step.via, step.waypoint])];
    add(svg, "polyline", { class: "leg", points: line(way) });
  }
  for (const { label, bbox: [xmin, xmax, vmin, vmax] } of map.landmarks) {
    const [x, y] = at([(xmin + xmax) / 2, (vmin + vmax) / 2]);
    const lines = label === "doorway" ? [] : label.slice(0, 30).split(/ (?=\S+$)/);
    lines.forEach((words, row) => add(svg, "text", { class: "name", x, y: y + 6 * (2 * row + 1 - lines.length) }, words));
  }
  add(svg, "path", { class: "scale", d: `M10 ${height - 6}h${scale}` });
  add(svg, "text", { x: 10 + scale / 2, y: height - 18 }, "1 m");

  const camera = add(svg, "g", { class: "camera", visibility: "hidden" });
  add(camera, "path", { d: "M0 0L42 -42A60 60 0 0 1 42 42Z" });
  add(camera, "circle", { r: 7 });
  stops.map(at).forEach(([x, y], number) => {
    add(svg, "circle", { class: number ? "stop" : "stop start", cx: x, cy: y, r: 13 });
    add(svg, "text", { class: "number", x, y }, number || "S");
  });
  return (pose) => {
    const [point, turn] = up === "z" ? [[pose.x, pose.y], -pose.yaw] : [[pose.x, pose.z], 90 - pose.yaw];
    camera.setAttribute("transform", `translate(${at(point)}) rotate(${mirror * turn})`);
    camera.removeAttribute("visibility");
  };
}
