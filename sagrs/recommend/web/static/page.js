// The page's behaviour: answers, filters, imports, the keyboard and the search box.

import { $ } from "./dom.js";
import { showReport } from "./report.js";
import { call, enqueue, open } from "./server.js";
import { prepare, saidText, show, showCard, showFound, showTags } from "./view.js";

const DOUBLE_CLICK = { milliseconds: 500, pixels: 24 };
const HISTORY_PAGE = 50;

let state; // as the server last sent it
let picked = null; // an item that the person chose, shown in place of the question
let busy = false;
let tags = [];
let shown = HISTORY_PAGE;
let found = [];
let highlighted = 0;
let lastClick = null;

const current = () => picked ?? state?.question;

const filters = () => [
  ...tags.map((tag) => ["tag", tag]),
  ...["first", "last"].filter((end) => /^\d{4}$/.test($(end).value)).map((end) => [end, $(end).value]),
  ["text", $("history-search").value],
  ["state", $("history-state").value],
  ["shown", shown],
];

function showError(problem) {
  $("problem").hidden = !problem;
  $("problem").textContent = problem ?? "";
}

function draw() {
  show(state, { filtered: filters().some(([name]) => ["tag", "first", "last"].includes(name)) });
  showCard(current(), Boolean(picked) && picked.id !== state.question?.id);
}

async function request(path, query = [], body = undefined) {
  const reply = await enqueue(() => call(path, [...filters(), ...query], body));
  if (reply.reload) {
    sessionStorage.problem = `The server now has other data${body ? ", so nothing was saved" : ""}.`;
    location.reload();
  }
  if (reply.counts) state = reply;
  return reply;
}

async function refresh() {
  const reply = await request("state");
  if (reply.error) showError(reply.error);
  else draw();
}

// What is done while waiting is dropped: it would answer for an item not yet shown.
async function change(path, body, describe, query = []) {
  if (busy) return null;
  busy = true;
  $("status").textContent = "";
  const reply = await request(path, query, body);
  busy = false;
  showError(reply.error);
  $("status").textContent = reply.error ? "Not saved" : describe(reply);
  if (reply.counts) {
    if (reply.undone || picked?.id === body.item || !body.item) picked = reply.undone ?? null;
    draw();
  }
  return reply.error ? null : reply;
}

function send(item, said) {
  const body = item && { item: item.id, said, version: item.version };
  return body && change("answer", body, () => `${saidText(said)}: ${item.title}`);
}

function undo() {
  const { item, number, text } = state.undo;
  change("undo", { item, number }, () => `Undone: ${text}`);
}

async function importFile(file, overwrite = false) {
  if (!file) return;
  const query = [["name", file.name], ...(overwrite ? [["overwrite", ""]] : [])];
  document.body.classList.add("importing");
  const reply = await change("import", file, () => `Read ${file.name}`, query);
  document.body.classList.remove("importing");
  if (!reply) return;
  showReport(file.name, reply.report, {
    pick,
    accept: send,
    overwrite: () => importFile(file, true),
    undo: () => change("undo-import", { batch: reply.report.batch }, () => `Undone: ${file.name}`),
  });
}

function pick(item) {
  picked = item;
  closeSearch();
  showCard(current(), item !== null);
  $("card").focus({ preventScroll: true });
  $("card").scrollIntoView({ block: "nearest" });
}

function filterBy(chosen) {
  showTags((tags = chosen), (tag) => filterBy(tags.filter((other) => other !== tag)));
  refresh();
}

async function search(text) {
  const reply = text.trim() && (await call("search", [["text", text]]));
  if (text && !$("search").value) return; // the box has closed since
  if (reply.error) showError(reply.error);
  [found, highlighted] = [reply.found ?? [], 0];
  showFound(reply.found, highlighted);
}

function closeSearch() {
  $("search").value = "";
  found = [];
  showFound(null);
}

function highlight(move) {
  highlighted = (highlighted + move + found.length) % found.length;
  showFound(found, highlighted);
}

// Keys wait their turn, so that they act on the matches of all that was typed before them.
function onSearchKey(event) {
  if (event.isComposing) return;
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move) {
    event.preventDefault();
    enqueue(() => found.length && highlight(move));
  } else if (event.key === "Enter") {
    enqueue(() => found.length && pick(found[highlighted]));
  } else if (event.key === "Escape") {
    pick(picked);
  }
}

function onKey(event) {
  if (event.target === $("search")) return onSearchKey(event);
  if (event.target.matches("input, select")) return event.key === "Escape" && event.target.blur();
  if (event.repeat && event.target.matches("button") && event.key === "Enter") event.preventDefault();
  if (event.repeat || event.altKey || event.ctrlKey || event.metaKey || !state) return;
  const shifted = event.shiftKey && /^Digit/.test(event.code) && !/\d/.test(event.key);
  const key = shifted ? `shift+${event.code.at(-1)}` : event.key.toLowerCase();
  const button = [...document.querySelectorAll("button[aria-keyshortcuts]:not([hidden])")].find(
    (button) => button.getAttribute("aria-keyshortcuts").toLowerCase() === key,
  );
  if (button || event.key === "/") event.preventDefault();
  if (event.key === "/") $("search").focus();
  else button?.click();
}

// By its second half, a double click or tap finds another item under the pointer.
function onClick(event) {
  if (!event.detail) return; // made by a key
  const soon = lastClick && event.timeStamp - lastClick.timeStamp < DOUBLE_CLICK.milliseconds;
  if (soon && Math.hypot(event.x - lastClick.x, event.y - lastClick.y) < DOUBLE_CLICK.pixels) {
    event.stopPropagation();
  } else {
    lastClick = event;
  }
  if (event.target.closest("button")) {
    $("card").focus({ preventScroll: true }); // or Space would press the button again
    $("card").classList.add("answered"); // the stars under the pointer are not chosen yet
  }
}

function listen() {
  $("skip").onclick = () => send(current(), "skipped");
  $("remove").onclick = () => send(current(), "removed");
  $("undo").onclick = undo;
  $("back").onclick = () => pick(null);
  $("search").oninput = ({ target: { value } }) => enqueue(() => search(value));
  $("search").onblur = closeSearch;
  $("found").onmousedown = (event) => event.preventDefault(); // keeps the list open for the click
  $("tag").onchange = ({ target }) => filterBy([...new Set([...tags, target.value])]);
  $("first").oninput = $("last").oninput = refresh;
  $("history-search").oninput = $("history-state").onchange = () => ((shown = HISTORY_PAGE), refresh());
  $("more").onclick = () => ((shown *= 4), refresh());
  $("import").onclick = () => $("file").click();
  $("file").onchange = async ({ target }) => (await importFile(target.files[0]), (target.value = ""));

  const dragging = (on) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", on);
  };
  document.ondragover = dragging(true);
  document.ondragleave = dragging(false);
  document.ondrop = (event) => (dragging(false)(event), importFile(event.dataTransfer.files[0]));
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", onClick, { capture: true });
  document.onmousemove = ({ x, y }) => {
    if (lastClick && Math.hypot(x - lastClick.x, y - lastClick.y) > 3) $("card").classList.remove("answered");
  };
  document.onvisibilitychange = () => document.hidden || refresh(); // another tab may have rated
}

const setup = await open();
showError(setup.error ?? sessionStorage.problem);
sessionStorage.removeItem("problem");
if (!setup.error) {
  prepare(setup, { answer: (rating) => send(current(), rating), send, pick });
  listen();
  refresh();
}
