// The form that adds a place: gathering dropped files, and sending them.

import { attempt, on } from "./actions.js";
import { send } from "./api.js";
import { $ } from "./shared/elements.js";

const form = $("upload");
// Names that say nothing of the place.
const PARTS = /^(video|rgbd?|frames|images|colou?r|depth|confidence|labels|poses?|intrinsic|sparse)\b|^camera\.json$|\.(csv|txt)$/i;
let files = new Map(); // by their paths, so that a corrected file replaces the old one
let maxBytes, sending;

export const limitUploads = (bytes) => (maxBytes = bytes);
const size = () => [...files.values()].reduce((sum, file) => sum + file.size, 0);
const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;

function gather(more) {
  for (const [path, file] of more) files.set(path, file);
  const items = [...new Set([...files.keys()].map((path) => path.replace(/\/.*/, "/")))];
  const listed = items.slice(0, 6).join(", ") + (items.length > 6 ? ", …" : "");
  $("chosen").textContent = `${listed} (${files.size} ${files.size > 1 ? "files" : "file"}, ${megabytes(size())})`;
  $("gathered").hidden = !files.size;
  const stem = items.length < 7 && items.find((item) => !PARTS.test(item))?.replace(/\/$|(\.place)?\.\w+$/, "");
  const now = new Date().toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  form.elements.name.placeholder = [...(stem || `Tour of ${now}`)].slice(0, 100).join("");
}

function clear() {
  files = new Map();
  gather([]);
  form.reset();
}

async function* filesIn(entry) {
  if (entry.isFile) return yield [entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))];
  const reader = entry.createReader();
  // A folder is read a batch at a time, until an empty one.
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const inner of batch) if (!inner.name.startsWith(".")) yield* filesIn(inner);
  }
}

async function drop({ dataTransfer }) {
  const items = [...dataTransfer.items].filter(({ kind }) => kind === "file");
  const found = [];
  // The items are gone after the first wait, so all are taken before it.
  for (const [entry, file] of items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()])) {
    if (entry?.isDirectory) for await (const inner of filesIn(entry)) found.push(inner);
    else found.push([file.name, file]);
  }
  if (!found.length) throw new Error("There are no files in what was dropped.");
  gather(found);
}

// Gives a function that puts these files and settings back into the form.
function remembered() {
  const [kept, settings] = [files, new FormData(form)];
  return () => {
    clear();
    gather(kept);
    for (const [name, value] of settings) form.elements[name][form.elements[name].type === "checkbox" ? "checked" : "value"] = value;
    $("adding").open = true;
    $("map-it").focus();
  };
}

async function upload() {
  if (sending) return;
  if (!files.size) throw new Error("Drop or choose the files first.");
  if (size() > maxBytes) throw new Error(`The files are ${megabytes(size())}, and the server's limit is ${megabytes(maxBytes)}.`);
  const [body, sent, restore] = [new FormData(form), files, remembered()];
  body.set("name", body.get("name").trim() || form.elements.name.placeholder);
  for (const [path, file] of files) body.append("files", file, path);
  files = new Map(files);
  sending = new AbortController();
  [$("sending").hidden, $("sent").value] = [false, 0];
  try {
    const job = await send("/jobs", body, sending.signal, (share) => ($("sent").value = share));
    for (const [path, file] of sent) if (files.get(path) === file) files.delete(path);
    dispatchEvent(new CustomEvent("started", { detail: { job, restore } }));
    if (files.size) return gather([]); // more were dropped meanwhile
    clear();
    $("adding").open = false;
  } finally {
    if ($("sending").contains(document.activeElement)) $("map-it").focus();
    [sending, $("sending").hidden] = [null, true];
  }
}

// The server's messages name settings by their flags. Here they go by their labels.
export function inPageWords(message) {
  return message.replace(/([Gg]ive )?--([a-z-]*[a-z])( \w+)?/g, (whole, give, flag, next = "") => {
    const field = form.elements[flag.replaceAll("-", "_")];
    if (!field) return whole;
    const option = [...(field.options ?? [])].find(({ value }) => ` ${value}` === next);
    const [label, isBox] = [`“${field.labels[0].querySelector("span").textContent}”`, field.type === "checkbox"];
    const verb = give?.replace(/give/, isBox ? "tick" : "set").replace(/Give/, isBox ? "Tick" : "Set") ?? "";
    return verb + label + (option ? `${give ? " to" : ""} “${option.text}”` : next.replace(/^(?= \d)/, give ? " to" : ""));
  });
}

for (const kind of ["files", "folder"]) {
  $(`choose-${kind}`).addEventListener("click", () => $(kind).click());
  on(kind, "change", "upload-fault", ({ target }) => {
    gather([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
    target.value = "";
  });
}
on("upload", "submit", "upload-fault", upload);
on("stop", "click", "upload-fault", () => sending.abort());
on("clear", "click", "upload-fault", () => {
  clear();
  $("choose-folder").focus();
});
// Anywhere on the page, since a browser would leave it to show a file that missed the zone.
const hasFiles = ({ dataTransfer }) => dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  $("adding").open = true;
  attempt("upload-fault", () => drop(event));
});
addEventListener("beforeunload", (event) => sending && event.preventDefault());
