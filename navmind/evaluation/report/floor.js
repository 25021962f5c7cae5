// Drawing on a floor plan: +X to the right and +Z down. Boxes are [xmin, xmax, zmin, zmax], in metres.

const centre = ([xmin, xmax, zmin, zmax]) => [(xmin + xmax) / 2, (zmin + zmax) / 2];
const corners = ([xmin, xmax, zmin, zmax]) => [[xmin, zmin], [xmax, zmax]];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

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

/** A picture of `view`, drawn in pixels so that lines and words keep their size at any scale. */
class Sheet {
  constructor(tour, view, width, maxHeight, description) {
    const MAX_PX_PER_M = 70;
    const [xmin, xmax, zmin, zmax] = view;
    this.scale = Math.min(width / (xmax - xmin), maxHeight / (zmax - zmin), MAX_PX_PER_M);
    this.width = width;
    this.height = clamp((zmax - zmin) * this.scale, Math.min(0.7 * width, maxHeight), maxHeight);
    this.middle = centre(view);
    this.taken = [];
    this.element = svg("svg", { viewBox: `0 0 ${width} ${this.height}`, role: "img", "aria-label": description });
    this.add("image", { ...this.rectangle(tour.extent), href: tour.picture, preserveAspectRatio: "none" });
    this.scaleBar();
  }

  add(tag, attributes, ...children) {
    return this.element.appendChild(svg(tag, attributes, ...children));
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

  /** A lettered disc. One that lies off the sheet waits at its edge, hollow, rather than vanish. */
  pin(point, letters, attributes, title) {
    const R = 10;
    const exact = this.pixels(point);
    const [x, y] = [clamp(exact[0], R + 2, this.width - R - 2), clamp(exact[1], R + 2, this.height - R - 2)];
    const beyond = x !== exact[0] || y !== exact[1];
    this.taken.push([x - R, x + R, y - R, y + R]);
    return this.add(
      "g",
      { ...attributes, class: `pin ${attributes.class} ${beyond ? "beyond" : ""}`, transform: `translate(${x} ${y})` },
      svg("title", {}, beyond ? `${title}, beyond the picture` : title),
      svg("circle", { r: R }),
      svg("text", {}, letters),
    );
  }

  /** Words beside a box, in the first free place. With none they are left out, unless they `must` show. */
  label(box, words, className, must = false) {
    const { x, y, width, height } = this.rectangle(box);
    if (x > this.width || y > this.height || x + width < 0 || y + height < 0) return;
    const text = words.length > 32 ? `${words.slice(0, 31)}…` : words;
    const half = text.length * 3.2 + 2;
    const [midX, midY] = [x + width / 2, y + height / 2];
    const inside = height > 22 && width > half ? [[midX, midY]] : [];
    const beside = [[midX, y - 9], [midX, y + height + 9], [x + width + half + 3, midY], [x - half - 3, midY]];
    const places = [...inside, ...beside, [midX, y - 25], [midX, y + height + 25]]
      .map(([px, py]) => [clamp(px, half, this.width - half), clamp(py, 8, this.height - 8)])
      .map(([px, py]) => [px - half, px + half, py - 6.5, py + 6.5]);
    const isFree = (a) => !this.taken.some((b) => a[0] < b[1] && b[0] < a[1] && a[2] < b[3] && b[2] < a[3]);
    const place = places.find(isFree) ?? (must && places[0]);
    if (!place) return;
    this.taken.push(place);
    const [px, py] = centre(place);
    this.add("text", { x: px, y: py, class: `label ${className}` }, text);
  }

  scaleBar() {
    const length = [1, 2, 5, 10].find((candidate) => candidate * this.scale >= 40) ?? 20;
    const [y, end] = [this.height - 12, 12 + length * this.scale];
    this.add("path", { d: `M12 ${y - 4}V${y}H${end}V${y - 4}`, class: "scale" });
    this.add("text", { x: end + 6, y: y - 2, class: "label axes" }, `${length} m    x →  z ↓`);
    this.taken.push([0, end + 100, y - 12, this.height]);
  }
}
