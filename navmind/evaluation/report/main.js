// The filters, the order, the layers and the chosen episode. The URL's fragment holds them all, so that any
// view can be linked, and each is an entry in the browser's history.

const form = $("filters");
const FACETS = ["stratum", "outcome", "cause"];
const OUTCOMES = Object.fromEntries([...form.elements.outcome.options].map(({ value, text }) => [value, text]));
const ORDERS = {
  "": () => 0,
  shortest: (a, b) => a.length_m - b.length_m,
  longest: (a, b) => b.length_m - a.length_m,
  error: (a, b) => (b.ne ?? -1) - (a.ne ?? -1),
};

const matches = (row, name, value) => (value === "fails" ? row.outcome !== "success" : row[name] === value);
const sortedValue = (row) => (form.elements.order.value === "error" ? `error ${metres(row.ne, 2)}` : `path ${metres(row.length_m)}`);

function fragment(row) {
  const settings = [...new FormData(form), ["layers", [...shownLayers].join(" ")], ["episode", row?.id]];
  return `#${new URLSearchParams(settings.filter(([, value]) => value))}`;
}

async function main() {
  const index = await unpack("index");
  const { rows } = index;
  const chart = () => $("chart").replaceChildren(drawChart(index.by_length, index.terms, $("chart").clientWidth));
  chart();
  for (const row of rows) row.words = `${row.id} ${row.query}`.toLowerCase();
  for (const option of form.querySelectorAll("option")) option.dataset.name = option.text;
  const list = new EpisodeList($("list"), choose, sortedValue);
  let open = { number: null, tour: null };
  let redraw = () => {};
  let isTyping = false;

  function filter() {
    const words = form.elements.search.value.toLowerCase().split(/\s+/);
    const found = rows.filter((row) => words.every((word) => row.words.includes(word)));
    const wanted = FACETS.map((name) => [name, form.elements[name].value]).filter(([, value]) => value);
    const passing = (except) => found.filter((row) => wanted.every(([name, value]) => name === except || matches(row, name, value)));
    // Each choice says how many episodes it would leave, given the other filters.
    for (const name of FACETS) {
      const others = passing(name);
      for (const option of [...form.elements[name].options].slice(1)) {
        option.text = `${option.dataset.name} (${count(others.filter((row) => matches(row, name, option.value)).length)})`;
      }
    }
    return passing().sort(ORDERS[form.elements.order.value]);
  }

  function say(message) {
    redraw = () => {};
    delete $("episode").dataset.episode;
    $("episode").replaceChildren(html("p", { class: "empty" }, message));
  }

  /** Shows the rows that pass the filters, and `preferred` or else the first of them. */
  async function show(preferred) {
    const shown = filter();
    const row = shown.includes(preferred) ? preferred : shown[0];
    list.show(shown, row);
    $("shown").textContent = `${count(shown.length)} of ${count(rows.length)} episodes`;
    if (!row) return say("No episode passes these filters.");
    let focused = null;
    if (row.id !== $("episode").dataset.episode) {
      if (open.number !== row.tour) open = { number: row.tour, tour: unpack(`tour-${row.tour}`) };
      const tour = await open.tour;
      if (row !== list.chosen) return; // the reader moved on while the tour was unpacked
      focused = document.activeElement;
      redraw = showEpisode(row, tour, index);
    }
    $("link").href = fragment(row);
    if (focused && !focused.isConnected) ($(focused.id) ?? list.element).focus({ preventScroll: true });
  }

  /** Shows the reader's choice and enters it in the history. A held key, or a typed search, is one entry. */
  function choose(row, continues = false) {
    show(row);
    const url = fragment(list.chosen);
    if (url !== location.hash) history[continues ? "replaceState" : "pushState"]("visited", "", url);
    isTyping = false;
  }

  async function followFragment() {
    const settings = new URLSearchParams(location.hash.slice(1));
    for (const control of form.querySelectorAll("[name]")) {
      control.value = settings.get(control.name) ?? "";
      if (control.selectedIndex < 0) control.value = "";
    }
    shownLayers = new Set(settings.get("layers")?.split(" ").filter((layer) => Object.hasOwn(LAYERS, layer)));
    const id = settings.get("episode");
    const row = rows.find((candidate) => candidate.id === id);
    if (row && !filter().includes(row)) for (const name of [...FACETS, "search"]) form.elements[name].value = "";
    // On Back and Forward, the browser itself returns to where the reader was.
    const isArrival = location.hash && !history.state;
    history.replaceState("visited", "");
    isTyping = false;
    delete $("episode").dataset.episode;
    await show(row);
    if (id && !row) say(`This report has no episode ${id}.`);
    if (isArrival) goToEpisodes();
  }

  function goToEpisodes() {
    $("episodes").scrollIntoView();
    list.element.focus({ preventScroll: true });
  }

  form.addEventListener("input", ({ target: { name } }) => {
    choose(name === "order" ? null : list.chosen, isTyping && name === "search");
    isTyping = name === "search";
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  $("clear").addEventListener("click", () => {
    form.reset();
    choose(list.chosen);
  });
  $("episode").addEventListener("change", () => choose(list.chosen)); // a layer
  addEventListener("hashchange", followFragment);
  // A link to the fragment that is already set changes nothing, yet should still lead there.
  addEventListener("click", ({ target }) => {
    if (target.closest("a")?.href === location.href) goToEpisodes();
  });
  addEventListener("resize", () => {
    chart();
    redraw();
  });
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("[type=search], select")) return;
    const action = { j: () => list.move(1, event), k: () => list.move(-1, event), "/": () => form.elements.search.focus() }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  await followFragment();
}

main().catch((error) => {
  $("episode").replaceChildren(html("p", { class: "empty" }, `The episodes cannot be shown: ${error}`));
  throw error;
});
