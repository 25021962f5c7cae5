// An episode's route on the floor plan, and its steps as a table.

const LAYERS = { whole: "Whole floor", reference: "Reference chain", landmarks: "True landmarks", walkable: "Walkable floor" };
let shownLayers = new Set();
const ARROWS = { 0: "↓", 45: "↘", 90: "→", 135: "↗", 180: "↑", 225: "↖", 270: "←", 315: "↙" };

function drawRoute(frame, tour, episode) {
  const { plan, reference, start } = episode;
  const steps = plan?.steps ?? [];
  const points = [
    start.point,
    ...episode.shortest_path,
    ...corners(reference.goal.bbox),
    ...(plan ? corners(plan.goal.bbox) : []),
    ...steps.flatMap((step) => [step.waypoint, ...step.leg]),
    ...(shownLayers.has("whole") ? corners(around(corners(tour.extent), tour.extent, -1.5)) : []),
  ];
  const height = clamp(innerHeight - 340, 340, 640);
  const sheet = new Sheet(frame, tour, around(points, tour.extent, 1.5), height, "The route on the floor plan");

  if (shownLayers.has("walkable")) sheet.area(tour.walkable, { class: "walkable" });
  const landmarks = shownLayers.has("landmarks") ? tour.map.landmarks : [];
  for (const { id, label, bbox } of landmarks) sheet.box(bbox, { class: "landmark" }, `${id} ${label}`);
  sheet.box(reference.goal.bbox, { class: "goal true" }, `True goal: ${reference.goal.label}`);
  if (plan) sheet.box(plan.goal.bbox, { class: "goal predicted" }, `Predicted goal: ${plan.goal.label}`);

  const mark = (step, index, name) => ({ class: `${name} ${step.at_fault ? "fault" : ""}`, "data-step": index + 1 });
  steps.forEach((step, index) => {
    sheet.box(step.bbox, mark(step, index, "anchor"), `Step ${index + 1}: ${step.sem}`);
    sheet.line([nearestIn(step.bbox, step.waypoint), step.waypoint], mark(step, index, "tether"));
    if (step.at_fault) sheet.line([steps[index - 1]?.waypoint ?? start.point, step.waypoint], { class: "intended" });
    if (step.leg.length) sheet.line(step.leg, mark(step, index, "walked"));
  });
  sheet.line(episode.shortest_path, { class: "shortest" });

  sheet.line([start.point, advance(start.point, start.yaw, 19 / sheet.scale)], { class: "heading" });
  const pin = (step, index, name) => ({ point: step.waypoint, text: index + 1, title: `${name} ${index + 1}: ${step.sem}` });
  sheet.pins([
    { point: start.point, text: "S", title: `Start: ${reference.start.label}`, class: "start" },
    ...steps.map((step, index) => {
      const kind = step.leg.length || step.at_fault ? "predicted" : "predicted unwalked";
      return { ...pin(step, index, "Waypoint"), ...mark(step, index, kind) };
    }),
    ...(shownLayers.has("reference") ? reference.steps : []).map((step, index) => ({ ...pin(step, index, "Reference step"), class: "true" })),
  ]);

  const goals = [{ ...reference.goal, text: `goal: ${reference.goal.label}`, kind: "true" }];
  if (plan && !episode.scores.sr_t) goals.push({ ...plan.goal, text: `predicted: ${plan.goal.label}`, kind: "predicted" });
  const things = [...goals, ...steps, ...landmarks];
  sheet.names(sheet.names(goals, things)); // a goal is named even if that covers a box
  sheet.landmarkNames(landmarks, () => "plain", things);
}

function highlightStep(number) {
  for (const element of document.querySelectorAll("[data-step]")) {
    element.classList.toggle("lit", element.dataset.step === String(number));
  }
}

function stepsTable(steps, predicted) {
  const headings = ["", "landmark", "side", ...(predicted ? ["straight", "on foot"] : [])];
  const rows = steps.map((step, index) => {
    const [light, dim] = [() => highlightStep(index + 1), () => highlightStep(null)];
    const linked = { "data-step": index + 1, tabindex: 0, onmouseenter: light, onfocus: light, onmouseleave: dim, onblur: dim };
    return html(
      "tr",
      { ...(predicted ? linked : {}), class: step.at_fault && "fault", title: `bbox [${step.bbox.join(", ")}]` },
      html("td", {}, html("span", { class: `number ${predicted ? "predicted" : "true"}` }, index + 1)),
      html("td", { class: "words" }, html("bdi", {}, step.sem), step.lm != null && html("small", {}, ` #${step.lm}`)),
      html("td", {}, `${step.rel}° ${ARROWS[step.rel]}`),
      predicted && [html("td", {}, step.straight ?? "–"), html("td", {}, step.on_foot ?? "–")],
    );
  });
  const head = html("tr", {}, headings.map((name) => html("th", { scope: "col", class: name === "landmark" && "words" }, name)));
  return html("table", { class: "steps" }, html("thead", {}, head), html("tbody", {}, rows));
}

function layerSwitches(redraw) {
  return Object.entries(LAYERS).map(([layer, name]) => {
    const onchange = ({ target }) => {
      if (target.checked) shownLayers.add(layer);
      else shownLayers.delete(layer);
      redraw();
    };
    return html("label", {}, html("input", { type: "checkbox", id: `layer-${layer}`, checked: shownLayers.has(layer), onchange }), name);
  });
}
