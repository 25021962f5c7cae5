// Drawing on a floor plan: +X to the right and +Z down. Boxes are [xmin, xmax, zmin, zmax], in metres.

const corners = ([xmin, xmax, zmin, zmax]) => [[xmin, zmin], [xmax, zmax]];

function advance([x, z], bearingDeg, distance) {
  const angle = (bearingDeg * Math.PI) / 180;
  return [x + distance * Math.sin(angle), z + distance * Math.cos(angle)];
}

/** The box around points. It follows a model's stray points only a little way beyond the house. */
function around(points, [xmin, xmax, zmin, zmax], margin) {
  const STRAY_M = 3;
  const xs = points.map(([x]) => clamp(x, xmin - STRAY_M, xmax + STRAY_M));
  const zs = points.map(([, z]) => clamp(z, zmin - STRAY_M, zmax + STRAY_M));
  return [Math.min(...xs) - margin, Math.max(...xs) + margin, Math.min(...zs) - margin, Math.max(...zs) + margin];
}

/** A picture of `view` that fills the element `frame`, drawn in pixels so that lines and words keep their size at any scale. */
class Sheet {
  constructor(frame, tour, view, maxHeight, description) {
    const MAX_PX_PER_M = 70;
    const [[xmin, xmax, zmin, zmax], width] = [view, frame.clientWidth || 1];
    this.scale = Math.min(width / (xmax - xmin), maxHeight / (zmax - zmin), MAX_PX_PER_M);
    this.width = width;
    this.height = clamp((zmax - zmin) * this.scale, Math.min(0.7 * width, maxHeight), maxHeight);
    this.middle = centre(view);
    this.element = svg("svg", { viewBox: `0 0 ${width} ${this.height}`, role: "img", "aria-label": description });
    frame.replaceChildren(this.element);
    this.add("image", { ...this.rectangle(tour.extent), href: tour.picture, preserveAspectRatio: "none" });
    this.scaleBar();
  }

  add(...element) {
    return add(this.element, ...element);
  }

  pixels([x, z]) {
    return [
      (x - this.middle[0]) * this.scale + this.width / 2,
      (z - this.middle[1]) * this.scale + this.height / 2,
    ];
  }

  rectangle(box) {
    const [[x, y], [right, bottom]] = corners(box).map((point) => this.pixels(point));
    return { x, y, width: Math.max(right - x, 2), height: Math.max(bottom - y, 2) };
  }

  box(box, attributes, title) {
    return this.add("rect", { ...this.rectangle(box), ...attributes }, svg("title", {}, title));
  }

  line(points, attributes) {
    return this.add("polyline", { points: points.map((point) => this.pixels(point)).join(" "), ...attributes });
  }

  area(rings, attributes) {
    const d = rings.map((ring) => `M${ring.map((point) => this.pixels(point)).join("L")}Z`).join("");
    return this.add("path", { d, ...attributes });
  }

  dot(point, r, attributes, title) {
    const [cx, cy] = this.pixels(point);
    return this.add("circle", { cx, cy, r, ...attributes }, svg("title", {}, title));
  }

  /** Lettered discs. One that lies off the sheet waits at its edge, dashed, rather than vanish. */
  pins(pins) {
    const edge = PIN_PX + 3;
    addPins(this.element, pins.map((pin) => {
      const exact = this.pixels(pin.point);
      const point = nearestIn([edge, this.width - edge, edge, this.height - edge], exact);
      return { ...pin, point, class: `${point}` === `${exact}` ? pin.class : `${pin.class} beyond` };
    }));
  }

  /** Names the boxes {bbox, text, kind}, clear of `things`. Returns those for which there is no room. */
  names(names, things = []) {
    const boxOf = ({ bbox }) => edges(this.rectangle(bbox));
    return addNames(this.element, names.map((name) => ({ ...name, box: boxOf(name) })), things.map(boxOf));
  }

  /** Names landmarks; where there is no room for a name, by the number alone. */
  landmarkNames(landmarks, kind, things = landmarks) {
    const names = landmarks.map((one, index) => ({ ...one, text: one.doorway ? `${one.id}` : `${one.id} ${one.label}`, kind: kind(one, index) }));
    this.names(this.names(names, things).map((name) => ({ ...name, text: `${name.id}` })), things);
  }

  scaleBar() {
    const length = [1, 2, 5, 10].find((candidate) => candidate * this.scale >= 40) ?? 20;
    const [y, end] = [this.height - 12, 12 + length * this.scale];
    const bar = svg("path", { d: `M12 ${y - 4}V${y}H${end}V${y - 4}` });
    this.add("g", { class: "scale" }, bar, svg("text", { x: end + 6, y: y - 2 }, `${length} m    x →  z ↓`));
  }
}
