// The map from above. Either way +X runs to the right; with Y up +Z runs down, and with Z up +Y runs up.
// In a world that is upside down, that second axis runs the other way.

const COLOURS = ["#a8dccb", "#fdc3ab", "#c0cbe4", "#f2bfde", "#cde9a1", "#ffea8e", "#f0dec3", "#d5d5d5"];
const [WIDTH, HEIGHT] = [900, 760];
const MARGIN_M = 0.8;
const [HALF_LETTER, HALF_LINE] = [3.4, 6];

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

function addTopView(svg, view, at) {
  const [[x, y], ...ends] = view.corners.map(at);
  const transform = `matrix(${ends.map((end) => [end[0] - x, end[1] - y])},${x},${y})`;
  add(svg, "image", { href: `data:image/png;base64,${view.png}`, width: 1, height: 1, preserveAspectRatio: "none", transform });
}

// The first first. A name that would cover an earlier one is left out.
function addNames(svg, things, at) {
  const written = [];
  for (const { label, bbox: [xmin, xmax, vmin, vmax] } of things) {
    const [x, y] = at([(xmin + xmax) / 2, (vmin + vmax) / 2]);
    const lines = label.slice(0, 30).split(/ (?=\S+$)/);
    const [reach, rise] = [HALF_LETTER * Math.max(...lines.map((words) => words.length)), HALF_LINE * lines.length];
    const covers = (other) => Math.abs(other.x - x) < other.reach + reach && Math.abs(other.y - y) < other.rise + rise;
    if (label === "doorway" || written.some(covers)) continue;
    written.push({ x, y, reach, rise });
    lines.forEach((words, row) => add(svg, "text", { class: "name", x, y: y - rise + HALF_LINE * (2 * row + 1) }, words));
  }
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
  svg.classList.toggle("coloured", !!layout.top_view?.has_colour);
  const outlines = new Map(layout.outlines.map(({ bbox, points }) => [`${bbox}`, points]));
  const outline = (bbox) => line(outlines.get(`${bbox}`) ?? corners(bbox));

  if (layout.top_view) addTopView(svg, layout.top_view, at);
  add(svg, "polyline", { class: "track", points: line(layout.track) });
  for (const { id, label, bbox } of map.landmarks) {
    const box = add(svg, "polygon", { class: label === "doorway" ? "landmark doorway" : "landmark", points: outline(bbox) });
    add(paint(box, map.regions.findIndex((region) => region.landmarks.includes(id))), "title", {}, label);
  }
  if (route) {
    add(svg, "polygon", { class: "goal", points: outline(route.goal.bbox) });
    const way = [route.origin, ...route.steps.flatMap((step) => [...step.via, step.waypoint])];
    for (const part of ["casing", "leg"]) add(svg, "polyline", { class: part, points: line(way) });
  }
  addNames(svg, route ? [route.goal, ...map.landmarks] : map.landmarks, at);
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
