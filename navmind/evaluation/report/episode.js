// The panel that shows one episode.

/** `parts` is the whole text, or else what precedes its fault, the fault and the rest. */
function rawAnswer(id, heading, text) {
  const excerpt = ({ head, omitted, tail }) =>
    [head, omitted > 0 && html("span", { class: "gap" }, `${count(omitted)} characters left out: see the predictions file`), tail];
  const parts = text?.parts.map((part, index) => (index === 1 ? html("mark", {}, excerpt(part)) : excerpt(part)));
  return html(
    "figure",
    {},
    html("figcaption", {}, html("b", {}, heading), text?.line && html("span", { class: "fault" }, `The fault is marked, in line ${count(text.line)}`)),
    text ? html("pre", { id, tabindex: 0, role: "region", "aria-label": heading }, parts) : html("p", { class: "empty" }, "None was given."),
  );
}

function figures(entries) {
  const known = entries.filter(([, value]) => value != null && value !== "–");
  return html("dl", { class: "figures" }, known.map(([name, value, title]) => html("div", { title }, html("dt", {}, name), html("dd", {}, value))));
}

function showEpisode(row, tour, { terms, why_no_map: whyNoMap }) {
  const episode = tour.episodes[row.id];
  const { plan, reference, scores } = episode;
  const answer = tour.answers[episode.answer];

  // A picture needs its width, so it is drawn once its frame is on the page.
  const painters = [];
  function picture(draw) {
    const frame = html("div", { class: "sheet" });
    painters.push(() => draw(frame));
    return frame;
  }
  function redraw() {
    for (const paint of painters) paint();
    // A key lists only what is drawn.
    for (const entry of $("episode").querySelectorAll("[data-explains]")) {
      entry.hidden = !entry.closest("figure, article").querySelector(`.sheet ${entry.dataset.explains}`);
    }
  }
  const endpoints = ({ start, goal }) => html("small", {}, " ", html("bdi", {}, start?.label ?? "?"), " → ", html("bdi", {}, goal.label));

  const score = (key, text) => [terms[key].name, text, `${key}: ${terms[key].meaning}`];
  const mapScores = Object.keys(terms).filter((key) => key.startsWith("landmark_") && scores[key] != null);
  const replayCommand = ["navmind replay", "--data DATA", "--results RESULTS", `--episode ${row.id}`, "--out walk.mp4"];

  const panel = $("episode");
  panel.replaceChildren(
    html(
      "header",
      {},
      html("p", { class: "faint" }, html("a", { id: "link", title: "A link to this episode, with the filters, order and layers" }, row.id), ` · ${row.stratum}`),
      html("h3", {}, row.query),
      html(
        "p",
        { id: "verdict" },
        html("span", { class: `badge ${row.outcome}` }, OUTCOMES[row.outcome]),
        row.cause && html("b", {}, row.cause),
        episode.reason !== row.cause && html("bdi", {}, episode.reason),
        episode.text?.line && html("button", { type: "button", onclick: () => $("plan-text").focus() }, `Show line ${count(episode.text.line)}`),
      ),
      row.cause && html("p", { id: "cause", class: "faint" }, terms[row.cause].meaning),
    ),
    html(
      "div",
      { class: "route" },
      html(
        "figure",
        { id: "route" },
        html("div", { class: "layers" }, layerSwitches(redraw)),
        picture((frame) => drawRoute(frame, tour, episode)),
        $("route-key").content.cloneNode(true),
      ),
      html(
        "div",
        {},
        figures([
          ["Shortest path", metres(row.length_m)],
          ["Walked in all", metres(episode.walked_m)],
          score("spl_strict", scores.spl_strict.toFixed(0)),
          score("spl", scores.spl.toFixed(0)),
          score("ne", metres(scores.ne, 2)),
          score("ne_waypoint", metres(scores.ne_waypoint, 2)),
        ]),
        plan && [html("h4", {}, "Predicted plan", endpoints(plan)), stepsTable(plan.steps, true)],
        html("h4", {}, "Reference chain", endpoints(reference)),
        stepsTable(reference.steps, false),
        $("steps-key").content.cloneNode(true),
        plan && [html("h4", {}, "As a video"), html("code", { class: "command" }, replayCommand.map((part) => html("span", {}, `${part} `)))],
      ),
    ),
    html("h4", {}, "Cognitive map ", html("small", {}, mapScores.map((key) => `${terms[key].name} ${scores[key].toFixed(1)}`).join(" · "))),
    html("div", { class: "pair" }, mapFigures(tour, answer, whyNoMap, picture)),
    $("map-key").content.cloneNode(true),
    html("h4", {}, "Raw answer"),
    html("div", { class: "pair" }, rawAnswer("plan-text", "Plan", episode.text), rawAnswer("map-text", "Map", answer?.text)),
  );
  redraw();
  for (const mark of panel.querySelectorAll("pre mark")) mark.parentElement.scrollTop = mark.offsetTop - 60;
  panel.dataset.episode = row.id;
  return redraw;
}
