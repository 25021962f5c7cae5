// Entering, and choosing, renaming, saving and deleting places. The address holds the id of the place on show.

import { attempt, latest, on } from "./actions.js";
import { call, useToken } from "./api.js";
import { followJobs } from "./jobs.js";
import { showPlace } from "./place.js";
import { $, html } from "./shared/elements.js";
import { limitUploads } from "./upload.js";

const [nextOpening, nextListing] = [latest(), latest()];
let server, places = [];

const wanted = () => location.hash.slice(1);
const chosen = () => places.find(({ id }) => id === wanted());
const pathOf = ({ id }) => `/places/${encodeURIComponent(id)}`;

async function enter() {
  server = await call("/info");
  [$("login").hidden, $("adding").hidden, $("not-kept").hidden] = [true, false, server.keeps_places];
  $("unloaded").hidden = !server.unloaded.length;
  $("causes").replaceChildren(...server.unloaded.map((cause) => html("li", {}, cause)));
  limitUploads(server.max_upload_bytes);
  followJobs(onMapped);
  await open(wanted() || undefined);
  if (!places.length) $("adding").open = true;
}

// A new place is shown unasked only if no other is.
async function onMapped(id) {
  if (wanted()) await list();
  else await open(id);
}

async function list() {
  const signal = nextListing();
  const listed = await call("/places");
  if (!signal.aborted) places = listed;
  showChoice();
  return listed;
}

function showChoice() {
  const options = places.map(({ id, name }) => new Option(name, id, false, id === wanted()));
  $("places").replaceChildren(...(chosen() ? [] : [new Option("Choose a place", "")]), ...options);
  [$("chooser").hidden, $("actions").hidden] = [!places.length, !chosen()];
  $("planner").textContent = chosen()?.planner ?? server.planner;
}

// With no id it opens the oldest place, and with an empty one, none.
async function open(id) {
  const signal = nextOpening();
  showPlace(null);
  history.replaceState(null, "", `#${id ?? ""}`);
  showChoice();
  $("loading").hidden = !id;
  try {
    const listed = await list();
    signal.throwIfAborted();
    if (id === undefined && listed.length) return await open(listed[0].id);
    const info = listed.find((place) => place.id === id);
    if (id && !info) throw new Error("The place in this link is not on the server. It may have been deleted.");
    if (info) showPlace(await load(info, signal));
  } finally {
    if (!signal.aborted) $("loading").hidden = true;
  }
}

async function load(info, signal) {
  const path = pathOf(info);
  const parts = ["map", "layout", "rooms"].map((part) => call(`${path}/${part}`, { signal }));
  // A video element cannot send the token, so the film is fetched whole.
  const film = info.has_video && call(`${path}/video`, { signal, as: "blob" });
  const [map, layout, rooms, video] = await Promise.all([...parts, film]);
  return { ...info, path, map, layout, rooms, video };
}

on("rename", "click", "fault", async () => {
  const place = chosen();
  const name = prompt("The place's name", place.name);
  if (name === null) return;
  await call(pathOf(place), { method: "PATCH", json: { name } });
  await list();
});
on("export", "click", "fault", async () => {
  const place = chosen();
  const href = URL.createObjectURL(await call(`${pathOf(place)}/memory`, { as: "blob" }));
  html("a", { href, download: `${place.name}.place.json` }).click();
  URL.revokeObjectURL(href);
});
on("delete", "click", "fault", async () => {
  const place = chosen();
  if (!confirm(`Delete ${place.name} from the server?`)) return;
  await call(pathOf(place), { method: "DELETE" }).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (wanted() !== place.id) return list();
  await open("");
  if (!places.length) $("adding").open = true;
  $(places.length ? "places" : "add").focus();
});
on("login", "submit", "fault", async () => {
  useToken($("login").elements.token.value);
  await enter();
  if (document.activeElement === document.body || $("login").contains(document.activeElement)) {
    $(places.length ? "places" : "add").focus();
  }
});
on("places", "change", "fault", () => open($("places").value));
addEventListener("hashchange", () => server && attempt("fault", () => open(wanted())));
addEventListener("unauthorised", () => {
  $("login").hidden = false;
  $("login").elements.token.focus();
});

attempt("fault", () => enter().catch((error) => {
  if (error.status !== 401) throw error;
}));
