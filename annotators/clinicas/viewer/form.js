"use strict";
const byId = (id) => document.getElementById(id);
const EXAMPLE = `Clinic note (invented patient)
She reports a cough since yesterday. No fever or chest pain. Her mother has asthma.
Medications: metformin 500 mg twice daily. Ibuprofen 400 mg every 6 hours as needed.
Allergic to penicillin. Potassium 4.1 mmol/L. A chest X-ray is planned.`;
// The server goes by a media type where the command goes by a file's name. Other formats are told by their content.
const MEDIA_TYPES = new Map([["csv", "text/csv"], ["tsv", "text/tab-separated-values"], ["json", "application/json"], ["jsonl", "application/json"]]);
// The files that are open. If there are none, the note is the text in the box.
let files = [];
// Counts changes and requests, so that an answer about an earlier note is dropped.
let latest = 0;
let isDateUsed = false;

const currentFile = () => files[byId("files").selectedIndex];

async function currentNote() {
  const file = currentFile();
  if (!file) {
    if (!byId("text").value.trim()) throw new Error("Paste a note or open a file first.");
    return { body: byId("text").value, type: "text/plain; charset=utf-8" };
  }
  const body = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be read. It is a folder, or has changed since it was opened; open the file again.`);
  });
  return { body, type: MEDIA_TYPES.get(file.name.split(".").pop().toLowerCase()) ?? "application/octet-stream" };
}

async function refusal(reply) {
  if (reply.status === 401) {
    byId("secret").hidden = false;
    byId("token").focus();
    return byId("token").value ? "The server refused that token. Check it and try again." : "Enter the server's token.";
  }
  const { detail } = await reply.json().catch(() => ({}));
  return `Not annotated: ${typeof detail === "string" ? detail : `the server answered with error ${reply.status}`}.`;
}

// Returns the server's reply for the current note, or throws an error with a message for the user.
async function send(format) {
  const query = new URLSearchParams({ format }), token = byId("token").value.trim();
  if (byId("date").value) query.set("date", byId("date").value);
  if (/[^ -\xff]/.test(token)) throw new Error("The token has a character that cannot be sent. Type it again.");
  const { body, type } = await currentNote();
  const headers = { "Content-Type": type, ...(token && { Authorization: `Bearer ${token}` }) };
  const reply = await fetch(`annotate?${query}`, { method: "POST", headers, body }).catch(() => {
    throw new Error("The server did not answer. Check that `clinicas serve` is still running.");
  });
  if (!reply.ok) throw new Error(await refusal(reply));
  return reply;
}

function showResult(page, problem = "") {
  document.body.classList.remove("working");
  byId("progress").textContent = "";
  byId("message").textContent = problem;
  byId("saving").hidden = !page;
  // A browser prints only the visible part of a frame, so the note is copied out of it.
  byId("printed").replaceChildren(...new DOMParser().parseFromString(page, "text/html").querySelectorAll("header, article"));
  // Chromium leaves a sandboxed frame blank if it was once loaded while hidden, so each answer gets a new one.
  if (page || !byId("view").hidden) byId("view").replaceWith(Object.assign(byId("view").cloneNode(), { hidden: !page, srcdoc: page }));
}

function clearResult() {
  latest++;
  showResult("");
}

async function annotate() {
  const request = ++latest;
  document.body.classList.add("working");
  byId("progress").textContent = "Working…";
  byId("message").textContent = "";
  isDateUsed = true;
  let page = "", problem = "";
  try {
    page = await (await send("html")).text();
  } catch (error) {
    problem = error.message;
  }
  if (request === latest) showResult(page, problem);
}

// Neither the result nor the date of one note may stand beside another.
function noteChanged() {
  clearResult();
  if (isDateUsed && byId("date").value) {
    byId("date").value = "";
    byId("progress").textContent = "The date was cleared, as the note changed.";
  }
}

function setFiles(chosen) {
  files = Array.from(chosen);
  byId("files").replaceChildren(...files.map((file, place) => new Option(`${file.name} (${place + 1} of ${files.length})`)));
  byId("opened").hidden = !files.length;
  noteChanged();
}

function openNotes(text, chosen) {
  byId("text").value = text;
  setFiles(chosen);
  annotate();
}

async function save(format) {
  const name = `${currentFile()?.name ?? "note"}.${format}`;
  try {
    const href = URL.createObjectURL(await (await send(format)).blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    byId("message").textContent = error.message;
  }
}

byId("privacy").textContent = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname)
  ? "Notes stay on this machine, and are neither stored nor logged."
  : `Notes go only to ${location.hostname}, and are neither stored nor logged.`;

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  annotate();
});
byId("text").addEventListener("input", () => setFiles([]));
byId("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
});
byId("date").addEventListener("input", () => {
  isDateUsed = false;
  clearResult();
});
byId("example").addEventListener("click", () => openNotes(EXAMPLE, []));
byId("choose").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", (event) => {
  if (event.target.files.length) openNotes("", event.target.files);
  // Or choosing the same file again would do nothing.
  event.target.value = "";
});
byId("files").addEventListener("change", () => {
  noteChanged();
  annotate();
});
for (const format of ["xmi", "csv"]) byId(`save-${format}`).addEventListener("click", () => save(format));
byId("print").addEventListener("click", () => print());

// While a file is dragged, the frame must not catch it.
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("message", (event) => event.source === byId("view").contentWindow && document.body.classList.add("dragging"));
addEventListener("pointermove", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  openNotes("", event.dataTransfer.files);
});
