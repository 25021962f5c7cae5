// The predicted and the true cognitive map, side by side at one scale.

function drawMap(frame, tour, map, side, view) {
  const sheet = new Sheet(frame, tour, view, 620, `The ${side} map on the floor plan`);
  const unmatched = new Set(map.unmatched);
  const kind = (landmark, index) => (landmark.doorway ? "doorway" : unmatched.has(index) ? "unmatched" : side);
  map.landmarks.forEach((landmark, index) => {
    const title = `${landmark.id} ${landmark.label} [${landmark.bbox.join(", ")}]`;
    sheet.box(landmark.bbox, { class: `landmark ${kind(landmark, index)}` }, title);
  });
  for (const { point, label } of map.objects) sheet.dot(point, 2, { class: `object ${side}` }, label);
  sheet.landmarkNames(map.landmarks, kind);
}

/** Regions, landmarks and objects as nested words, since a picture has no room for them all. */
function mapOutline(map) {
  const entry = ({ id, label }) => {
    const objects = map.objects.filter((thing) => thing.landmark === id).map((thing) => thing.label);
    return html("li", {}, html("bdi", {}, `${id} ${label}`), objects.length > 0 && html("small", {}, ` ${objects.join(", ")}`));
  };
  const placed = new Set(map.regions.flatMap((region) => region.landmarks));
  const groups = [
    ...map.regions.map((region) => [region.label, map.landmarks.filter(({ id }) => region.landmarks.includes(id))]),
    ["in no region", map.landmarks.filter(({ id }) => !placed.has(id))],
  ];
  // Built when first opened: most readers never do.
  const ontoggle = ({ target }) => {
    if (target.children.length > 1) return;
    const filled = groups.filter(([, landmarks]) => landmarks.length);
    const items = filled.map(([label, landmarks]) => html("li", {}, html("b", {}, label), html("ul", {}, landmarks.map(entry))));
    target.append(html("ul", {}, items));
  };
  const sizes = ["regions", "landmarks", "objects"].map((name) => `${name}: ${map[name].length}`);
  return html("details", { class: "outline", ontoggle }, html("summary", {}, sizes.join(" · ")));
}

/** The two figures. `answer` is the episode's entry in `tour.answers`, if it has one. */
function mapFigures(tour, answer, whyNone, picture) {
  const predicted = answer?.map;
  const truth = { ...tour.map, unmatched: answer?.missed };
  const boxes = [tour.extent, ...(predicted?.landmarks ?? []).map(({ bbox }) => bbox)];
  const view = around(boxes.flatMap(corners), tour.extent, 0.3);
  const figure = (side, map, heading, fault) =>
    html(
      "figure",
      { id: `${side}-map` },
      html(
        "figcaption",
        {},
        html("b", { class: side }, heading),
        map?.unmatched?.length > 0 && html("span", { class: "unmatched" }, `${map.unmatched.length} ${fault}`),
      ),
      map
        ? [picture((frame) => drawMap(frame, tour, map, side, view)), mapOutline(map)]
        : html("p", { class: "empty" }, answer ? `Unusable map: ${answer.fault}` : whyNone),
    );
  return [
    figure("predicted", predicted, "Predicted", "with no true match"),
    figure("true", truth, "True", "missed"),
  ];
}
