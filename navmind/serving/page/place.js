// The place on show: its video, and asking for routes in words or by clicks on the map.

import { attempt, latest, on } from "./actions.js";
import { call } from "./api.js";
import { draw, keys, letter, smallMap } from "./map.js";
import { $, html } from "./shared/elements.js";

const [video, ask] = [$("video"), $("ask").elements];
const nextQuestion = latest();
let place, answer, drawing;

export function showPlace(loaded) {
  place = loaded;
  forget();
  video.pause();
  URL.revokeObjectURL(video.src);
  $("place").hidden = !place;
  if (!place) return;
  if (place.video) video.src = URL.createObjectURL(place.video);
  [$("tour").hidden, $("here").hidden] = [!place.video, !place.layout.video_poses.length];
  $("ask").reset();
  ask.start.disabled = false;
  $("suggestions").replaceChildren(...place.layout.suggestions.map((words) => new Option(words)));
  $("rooms").replaceChildren(...keys(place, choose));
  redraw();
}

// Drops the answer on show and any that is on its way. Gives the signal for the next.
function forget() {
  $("refusal").textContent = "";
  show({});
  return nextQuestion();
}

function show({ route, candidates = [], note = route?.reading ?? "" }) {
  answer = { route, candidates };
  if ($("candidates").contains(document.activeElement)) $("plan").focus({ preventScroll: true });
  $("candidates").replaceChildren();
  $("reading").textContent = note;
  $("steps").replaceChildren(...(route?.steps ?? []).map(({ instruction }) => html("li", {}, instruction)));
  redraw();
}

function redraw() {
  if (!place || $("place").hidden) return;
  drawing = draw($("map"), place, answer, { choose, pick });
  drawing.light(answer.lit);
  follow();
}

function presentPose() {
  const { video_poses: poses, video_fps: fps } = place.layout;
  return poses[Math.min(Math.floor(video.currentTime * fps), poses.length - 1)];
}

function follow() {
  if (place?.layout.video_poses.length) drawing.moveCamera(presentPose());
}

async function plan() {
  const signal = forget();
  const json = { start: ask.here.checked ? presentPose() : ask.start.value, goal: ask.goal.value };
  show({ note: "Planning…" });
  try {
    show({ route: await call(`${place.path}/routes`, { method: "POST", json, signal }) });
  } catch (error) {
    signal.throwIfAborted();
    show({ candidates: error.candidates });
    $("candidates").append(...answer.candidates.map((one, index) => candidateButton(one, index, signal)));
    // The first sentence quotes the request. The buttons stand for the list that follows it.
    if (answer.candidates.length) error.message = error.message.replace(/(\S['"](?: [^.]*)?)\. [A-Z].*/s, "$1. Choose one of these.");
    throw error;
  }
}

function candidateButton(candidate, index, signal) {
  const picture = smallMap($("map"), drawing.boxOf(candidate));
  const button = html("button", { type: "button", onclick: () => pick(candidate) },
    picture, html("b", {}, letter(index)), html("span", {}, candidate.description));
  button.onpointerenter = button.onfocus = () => drawing.light((answer.lit = index));
  button.onpointerleave = button.onblur = () => drawing.light((answer.lit = null));
  if (candidate.object !== null && place.layout.top_view?.has_colour) {
    call(`${place.path}/objects/${candidate.object}/image`, { signal, as: "blob" }).then((blob) => {
      const src = URL.createObjectURL(blob);
      picture.replaceWith(html("img", { src, alt: "", onload: () => URL.revokeObjectURL(src) }));
    }, () => {}); // the piece of the map stays
  }
  return button;
}

// Puts words in one end's field, and plans if the other is filled.
function pick({ end, words }) {
  ask[end].value = words;
  if (end === "start") ask.here.checked = ask.start.disabled = false;
  ask.end.value = ask.start.value || ask.here.checked ? "goal" : "start";
  attempt("refusal", $("ask").checkValidity() ? plan : forget);
}

const choose = (words) => pick({ end: ask.end.value, words });

on("ask", "submit", "refusal", plan);
for (const end of ["start", "goal"]) {
  ask[end].addEventListener("focus", () => (ask.end.value = end));
  ask[end].addEventListener("input", () => attempt("refusal", forget));
}
ask.here.addEventListener("change", () => {
  ask.start.disabled = ask.here.checked;
  ask.end.value = ask.here.checked ? "goal" : "start";
  attempt("refusal", forget);
});
video.addEventListener("timeupdate", follow);
addEventListener("resize", redraw);
