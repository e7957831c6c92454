"use strict";
const byId = (id) => document.getElementById(id);
const MAX_SUGGESTIONS = 20;
// Drawing the matches of thousands of notes would make typing slow.
const MAX_NOTES_WITH_MATCHES = 200;
// Lower case, with a space before each word, so that "statin" is not found in "nystatin".
const plain = (text) => ` ${text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim()}`;
const singular = (name) => plain(name).replace(/s$/, "");
const make = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });

const classes = Object.entries(JSON.parse(byId("classes").dataset.classes)).map(([name, keys]) => ({ name, keys, words: plain(name) }));
const notes = Array.from(document.querySelectorAll("[data-mentions]"), (row) => ({
  row,
  mentions: JSON.parse(row.dataset.mentions).map(([text, status, name, keys]) => ({ text, status, keys, words: `${plain(text)} |${plain(name)}` })),
}));
const statuses = new Set(notes.flatMap((note) => note.mentions.map((mention) => mention.status)));
byId("status").append(...[...statuses].sort().map((status) => new Option(status.replace("_", " "), status)));

// Returns a test of whether a mention has these words, has this code, or is of this class.
function matcher(term) {
  if (!term) return () => true;
  const words = plain(term), code = term.toUpperCase(), className = singular(term);
  const members = new Set(classes.filter((item) => item.words.replace(/s$/, "") === className).flatMap((item) => item.keys));
  const isWanted = (key) => members.has(key) || `|${key}`.toUpperCase().endsWith(`|${code}`);
  return (mention) => (words !== " " && mention.words.includes(words)) || mention.keys.some(isWanted);
}

function showMatches(row, mentions) {
  row.querySelector(".matches")?.remove();
  if (!mentions.length) return;
  const list = row.cells[0].appendChild(make("div", "matches", "Found: "));
  for (const { text, status } of mentions) {
    list.appendChild(make("span", "chip", `${text} `)).append(make("span", "badge", status.replace("_", " ")));
  }
}

function search() {
  const term = byId("term").value.trim(), status = byId("status").value, matches = matcher(term), isSearch = Boolean(term || status);
  let count = 0;
  for (const { row, mentions } of notes) {
    const found = isSearch ? mentions.filter((mention) => (!status || mention.status === status) && matches(mention)) : [];
    row.hidden = isSearch && !found.length;
    count += !row.hidden;
    showMatches(row, count <= MAX_NOTES_WITH_MATCHES ? found : []);
  }
  const total = `${notes.length.toLocaleString("en")} ${notes.length === 1 ? "note" : "notes"}`;
  byId("count").textContent = isSearch ? `${count.toLocaleString("en")} of ${total}` : total;
  const words = plain(term), suggested = term ? classes.filter((item) => item.words.includes(words)) : [];
  byId("names").replaceChildren(...suggested.slice(0, MAX_SUGGESTIONS).map((item) => new Option(item.name)));
}

byId("search").addEventListener("input", search);
byId("search").addEventListener("submit", (event) => event.preventDefault());
// After Back, the browser fills the form again.
addEventListener("pageshow", search);
