// The filters and the chosen episode, which the URL's fragment mirrors so that any view can be linked.

const form = byId("filters");
const FACETS = ["stratum", "outcome", "cause"];
const OUTCOMES = Object.fromEntries([...form.elements.outcome.options].map(({ value, text }) => [value, text]));
const ORDERS = {
  "": () => 0,
  shortest: (a, b) => a.length_m - b.length_m,
  longest: (a, b) => b.length_m - a.length_m,
  error: (a, b) => (b.ne ?? -1) - (a.ne ?? -1),
};

async function main() {
  const { rows, by_length: bins, why_no_map: whyNoMap } = await unpack("index");
  const chart = () => byId("chart").replaceChildren(drawChart(bins, byId("chart").clientWidth));
  chart();
  for (const row of rows) row.words = `${row.id} ${row.query}`.toLowerCase();
  for (const option of form.querySelectorAll("option")) option.dataset.name = option.text;
  const list = new EpisodeList(byId("list"), (row) => update(row));
  let open = { number: null, tour: null };
  let redraw = () => {};

  function filter() {
    const words = form.elements.search.value.toLowerCase().split(/\s+/);
    const found = rows.filter((row) => words.every((word) => row.words.includes(word)));
    const wanted = FACETS.map((name) => [name, form.elements[name].value]).filter(([, value]) => value);
    const passing = (except) => found.filter((row) => wanted.every(([name, value]) => name === except || row[name] === value));
    // Each choice says how many episodes it would leave, given the other filters.
    for (const name of FACETS) {
      const others = passing(name);
      for (const option of [...form.elements[name].options].slice(1)) {
        option.text = `${option.dataset.name} (${count(others.filter((row) => row[name] === option.value).length)})`;
      }
    }
    return passing().sort(ORDERS[form.elements.order.value]);
  }

  function say(message) {
    delete byId("episode").dataset.episode;
    byId("episode").replaceChildren(html("p", { class: "empty" }, message));
  }

  async function update(preferred) {
    const shown = filter();
    const row = shown.includes(preferred) ? preferred : shown[0];
    list.show(shown, row);
    byId("shown").textContent = `${count(shown.length)} of ${count(rows.length)} episodes`;
    if (preferred !== undefined) {
      const settings = [...new FormData(form), ["episode", row?.id]].filter(([, value]) => value);
      history.replaceState(null, "", `#${new URLSearchParams(settings)}`);
    }
    if (!row) return say("No episode passes these filters.");
    if (row.id === byId("episode").dataset.episode) return;
    if (open.number !== row.tour) open = { number: row.tour, tour: unpack(`tour-${row.tour}`) };
    const tour = await open.tour;
    // The reader may have moved on while the tour was unpacked.
    if (row === list.chosen) redraw = showEpisode(row, tour, whyNoMap);
  }

  async function followFragment() {
    const settings = new URLSearchParams(location.hash.slice(1));
    for (const control of form.querySelectorAll("[name]")) {
      control.value = settings.get(control.name) ?? "";
      if (control.selectedIndex < 0) control.value = "";
    }
    const id = settings.get("episode");
    const row = rows.find((candidate) => candidate.id === id);
    if (row && !filter().includes(row)) form.reset();
    await update(row);
    if (id && !row) say(`This report has no episode ${id}.`);
    if (location.hash) byId("episodes").scrollIntoView();
  }

  form.addEventListener("input", () => update(list.chosen ?? null));
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("clear").addEventListener("click", () => {
    form.reset();
    update(list.chosen ?? null);
  });
  addEventListener("hashchange", followFragment);
  // A link to the fragment that is already set changes nothing, yet should still lead there.
  addEventListener("click", ({ target }) => {
    if (target.closest("a")?.href === location.href) followFragment();
  });
  addEventListener("resize", () => {
    chart();
    redraw();
  });
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("[type=search], select")) return;
    const action = { j: () => list.move(1), k: () => list.move(-1), "/": () => form.elements.search.focus() }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  await followFragment();
}

main().catch((error) => {
  byId("episode").replaceChildren(html("p", { class: "empty" }, `The episodes cannot be shown: ${error}`));
  throw error;
});
