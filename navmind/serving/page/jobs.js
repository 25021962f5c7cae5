// The server's mapping jobs, a row each. The server holds them, so they outlast a reload.

import { attempt, latest, sentence } from "./actions.js";
import { call } from "./api.js";
import { $ } from "./shared/elements.js";
import { inPageWords } from "./upload.js";

const POLL_MS = 500;
const LOST = "The server no longer has this job. It was cancelled elsewhere, or the server was restarted.";
const rows = new Map(); // by the job's id: its element, its last state, and perhaps how to restore its form
const nextPoll = latest();
let onMapped;

const isActive = ({ state }) => state === "waiting" || state === "running";

export function followJobs(handler) {
  onMapped = handler;
  poll();
}

async function poll() {
  const signal = nextPoll();
  try {
    const jobs = await call("/jobs", { signal });
    const others = [...rows.values()].filter(({ job }) => !jobs.some(({ id }) => id === job.id));
    for (const { job } of others) if (isActive(job)) update({ ...job, state: "failed", error: LOST });
    await Promise.all(jobs.map(update));
    $("offline").textContent = "";
  } catch (error) {
    if (error.name !== "AbortError") $("offline").textContent = sentence(error.message);
  }
  if ([...rows.values()].some(({ job }) => isActive(job))) setTimeout(() => signal.aborted || poll(), POLL_MS);
}

// A row is changed in place, so that its buttons keep the focus.
function update(job) {
  const row = rows.get(job.id) ?? addRow(job);
  const [name, state, bar, open, retry, remove] = row.element.children;
  const hasEnded = isActive(row.job) && job.state === "done";
  const words = { waiting: "Waiting for its turn", running: job.stage, done: "Ready", failed: job.error }[job.state];
  const text = sentence(inPageWords(words));
  row.job = job;
  row.element.className = job.state;
  name.textContent = job.name;
  if (state.textContent !== text) state.textContent = text;
  if (job.share === null) bar.removeAttribute("value");
  else bar.value = job.share;
  [bar.hidden, open.hidden, retry.hidden] = [!isActive(job), !job.place, !(job.state === "failed" && row.restore)];
  remove.textContent = isActive(job) ? "Cancel" : "Dismiss";
  if (hasEnded) return onMapped(job.place);
}

function addRow(job) {
  const row = { element: $("job").content.firstElementChild.cloneNode(true), job };
  const [open, retry, remove] = row.element.querySelectorAll("button");
  const ending = (then) => () => attempt("fault", async () => {
    await call(`/jobs/${job.id}`, { method: "DELETE" }).catch((error) => {
      if (error.status !== 404) throw error;
    });
    if (row.element.contains(document.activeElement)) $(then === show ? "places" : "add").focus();
    row.element.remove();
    rows.delete(job.id);
    poll();
    then?.();
  });
  const show = () => (location.hash = row.job.place);
  [open.onclick, retry.onclick, remove.onclick] = [ending(show), ending(() => row.restore()), ending()];
  rows.set(job.id, row);
  $("jobs").append(row.element);
  return row;
}

addEventListener("started", ({ detail: { job, restore } }) => {
  // A poll may have shown it already, and a quick job may have ended.
  const row = rows.get(job.id) ?? addRow(job);
  Object.assign(row, { restore, job: { ...job, state: "waiting" } });
  update(row.job);
  if ($("upload").contains(document.activeElement)) row.element.lastElementChild.focus();
  poll();
});
