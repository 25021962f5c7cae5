// Choosing, adding and removing places, and asking for routes.

import { call, read, useToken } from "./api.js";
import { draw, regionKeys } from "./map.js";

const $ = (id) => document.getElementById(id);
const [video, ask] = [$("video"), $("ask").elements];
let server, places, place, moveCamera;

// Runs a handler with its button disabled, and shows its failure in the element `faults`.
function on(id, type, faults, handler) {
  $(id).addEventListener(type, async (event) => {
    event.preventDefault();
    $(faults).textContent = "";
    event.submitter?.toggleAttribute("disabled", true);
    await handler(event.target).catch((error) => ($(faults).textContent = error.message));
    event.submitter?.toggleAttribute("disabled", false);
  });
}

async function enter() {
  server = await read("/info");
  [$("login").hidden, $("adding").hidden] = [true, false];
  await list(location.hash.slice(1));
}

async function list(wanted) {
  places = await read("/places");
  $("places").replaceChildren(...places.map(({ id, name }) => new Option(name, id, false, id === wanted)));
  $("chooser").hidden = !places.length;
  $("adding").open = !places.length;
  await open();
}

async function open() {
  const info = places.find(({ id }) => id === $("places").value);
  place = undefined;
  $("planner").textContent = info?.planner ?? server.planner;
  $("place").hidden = true;
  video.pause();
  history.replaceState(null, "", `#${info?.id ?? ""}`);
  if (!info) return;
  const path = `/places/${info.id}`;
  // A video element cannot send the token, so the film is fetched whole.
  const film = info.has_video && call(`${path}/video`).then((response) => response.blob());
  const [map, layout, blob] = await Promise.all([read(`${path}/map`), read(`${path}/layout`), film]);
  if (info.id !== $("places").value) return;

  place = { ...info, path, map, layout };
  URL.revokeObjectURL(video.src);
  if (blob) video.src = URL.createObjectURL(blob);
  [video.hidden, $("no-video").hidden, $("here").hidden] = [!blob, !!blob, !layout.video_poses.length];
  $("ask").reset();
  ask.start.disabled = false;
  $("refusal").textContent = "";
  const labels = new Set([...map.landmarks, ...map.objects].map(({ label }) => `the ${label}`));
  $("names").replaceChildren(...[...labels].sort().map((words) => new Option(words)));
  $("regions").replaceChildren(...regionKeys(map));
  show(null);
  $("place").hidden = false;
}

function show(route) {
  moveCamera = draw($("map"), place, route);
  follow();
  $("steps").replaceChildren(...(route?.steps ?? []).map(({ instruction }) =>
    Object.assign(document.createElement("li"), { textContent: instruction })));
}

function presentPose() {
  const { video_poses: poses, video_fps: fps } = place.layout;
  return poses[Math.min(Math.floor(video.currentTime * fps), poses.length - 1)];
}

function follow() {
  if (place?.layout.video_poses.length) moveCamera(presentPose());
}

async function upload(path, form) {
  const body = new FormData(form);
  const files = [...body].filter(([, value]) => value instanceof File);
  for (const [name, value] of [...body]) if (!(value.name ?? value)) body.delete(name);
  if (files.reduce((sum, [, file]) => sum + file.size, 0) > server.max_upload_bytes) {
    throw new Error(`The upload is larger than the server's limit of ${server.max_upload_bytes / 1e6} MB.`);
  }
  body.set("name", [...files[0][1].name].slice(0, 100).join(""));
  $("progress").textContent = "Uploading and mapping. This can take minutes.";
  const info = await read(path, { method: "POST", body }).finally(() => ($("progress").textContent = ""));
  form.reset();
  await list(info.id);
}

on("ask", "submit", "refusal", async () => {
  const asked = place;
  const json = { start: ask.here.checked ? presentPose() : ask.start.value, goal: ask.goal.value };
  show(null);
  const route = await read(`${asked.path}/routes`, { method: "POST", json });
  if (asked === place) show(route);
});
on("export", "click", "fault", async () => {
  const download = `${place.id}.place.json`;
  const href = URL.createObjectURL(await (await call(`${place.path}/memory`)).blob());
  Object.assign(document.createElement("a"), { href, download }).click();
  URL.revokeObjectURL(href);
});
on("delete", "click", "fault", async () => {
  if (!confirm(`Delete ${place.name} from the server?`)) return;
  await call(place.path, { method: "DELETE" });
  await list();
});
on("login", "submit", "fault", (form) => {
  useToken(form.elements.token.value);
  return enter();
});
on("places", "change", "fault", open);
on("tour", "submit", "upload-fault", (form) => upload("/places", form));
on("memory", "submit", "upload-fault", (form) => upload("/memories", form));
ask.here.addEventListener("change", () => (ask.start.disabled = ask.here.checked));
video.addEventListener("timeupdate", follow);

enter().catch((error) => {
  if (error.status === 401) $("login").hidden = false;
  else $("fault").textContent = error.message;
});
