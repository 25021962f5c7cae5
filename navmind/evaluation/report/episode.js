// The panel that shows one episode.

function rawAnswer(id, heading, answer) {
  const gap = answer?.omitted > 0 && html("mark", {}, `${count(answer.omitted)} characters left out: see the predictions file`);
  return html(
    "figure",
    {},
    html("figcaption", {}, html("b", {}, heading)),
    answer
      ? html("pre", { id, tabindex: 0, role: "region", "aria-label": heading }, answer.head, gap, answer.tail)
      : html("p", { class: "empty" }, "None was given."),
  );
}

function figures(entries) {
  const known = entries.filter(([, value]) => value != null && value !== "–");
  return html("dl", { class: "figures" }, known.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));
}

function showEpisode(row, tour, whyNoMap) {
  const episode = tour.episodes[row.id];
  const { plan, reference, scores } = episode;
  const answer = tour.answers[episode.answer];

  // A picture needs its width, so it is drawn once its frame is on the page.
  const painters = [];
  function picture(draw) {
    const frame = html("div", { class: "sheet" });
    painters.push(() => frame.replaceChildren(draw(frame.clientWidth || 1)));
    return frame;
  }
  const redraw = () => painters.forEach((paint) => paint());
  const endpoints = ({ start, goal }) => html("small", {}, " ", html("bdi", {}, start?.label ?? "?"), " → ", html("bdi", {}, goal.label));

  const replayCommand = ["navmind replay", "--data DATA", "--results RESULTS", `--episode ${row.id}`, "--out walk.mp4"];

  const panel = byId("episode");
  panel.replaceChildren(
    html(
      "header",
      {},
      html("p", { class: "faint" }, html("a", { href: `#${new URLSearchParams({ episode: row.id })}`, title: "A link to this episode" }, row.id), ` · ${row.stratum}`),
      html("h3", {}, row.query),
      html(
        "p",
        { id: "verdict" },
        html("span", { class: `badge ${row.outcome}` }, OUTCOMES[row.outcome]),
        row.cause && html("b", {}, row.cause),
        episode.reason !== row.cause && html("bdi", {}, episode.reason),
      ),
    ),
    html(
      "div",
      { class: "route" },
      html(
        "figure",
        { id: "route" },
        html("div", { class: "layers" }, layerSwitches(redraw)),
        picture((width) => drawRoute(tour, episode, width)),
        byId("route-key").content.cloneNode(true),
      ),
      html(
        "div",
        {},
        figures([
          ["shortest path", metres(row.length_m)],
          ["walked", metres(episode.walked_m)],
          ["goal error (ne)", metres(scores.ne, 2)],
          ["last waypoint to goal", metres(scores.ne_waypoint, 2)],
          ["spl", scores.spl.toFixed(0)],
          ["spl_strict", scores.spl_strict.toFixed(0)],
        ]),
        plan && [html("h4", {}, "Predicted plan", endpoints(plan)), stepsTable(plan.steps, true)],
        html("h4", {}, "Reference chain", endpoints(reference)),
        stepsTable(reference.steps, false),
        plan && [html("h4", {}, "As a video"), html("code", { class: "command" }, replayCommand.map((part) => html("span", {}, `${part} `)))],
      ),
    ),
    html(
      "h4",
      {},
      "Cognitive map",
      scores.landmark_f1 != null &&
        html("small", {}, ` landmark_f1 ${scores.landmark_f1.toFixed(1)} · landmark_iou ${scores.landmark_iou.toFixed(1)}`),
    ),
    html("div", { class: "pair" }, mapFigures(tour, answer, whyNoMap, picture)),
    byId("map-key").content.cloneNode(true),
    html("h4", {}, "Raw answer"),
    html("div", { class: "pair" }, rawAnswer("plan-text", "Plan", episode.text), rawAnswer("map-text", "Map", answer?.text)),
  );
  redraw();
  panel.dataset.episode = row.id;
  return redraw;
}
