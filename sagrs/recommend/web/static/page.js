// The page's behaviour: answers, filters, imports, the keyboard and the search box.

import { $ } from "./dom.js";
import { addReport, closeReport, hasReports, updateReports } from "./report.js";
import { call, enqueue, open } from "./server.js";
import { prepare, ratingText, saidText, savedText, show, showCard, showFound, showTags } from "./view.js";

const DOUBLE_CLICK = { milliseconds: 500, pixels: 24 };
const HISTORY_PAGE = 50;
const RETRY_MILLISECONDS = 1000;

let state; // as the server last sent it
let picked = null; // an item that the person chose, shown in place of the question
let waiting = 0; // changes that the server has not yet answered
let imports = 0; // drops that are still being read
let retry = null; // the timer of the next try to reach a server that has stopped
let tags = [];
let shown = HISTORY_PAGE;
let found = [];
let highlighted = 0;
let lastClick = null;
let tabbed = false; // whether the focus came by Tab, and not by the pointer

const current = () => picked ?? state?.question;

const years = () => [$("first"), $("last")].map(({ value }) => value.trim());

const filters = () => [
  ...tags.map((tag) => ["tag", tag]),
  ["years", years().some(Boolean) ? years().join("-") : ""],
  ["text", $("history-search").value],
  ["state", $("history-state").value],
  ["shown", shown],
];

function showError(problem) {
  $("problem").hidden = !problem;
  $("problem").textContent = problem ?? "";
}

function draw() {
  show(state, { filtered: tags.length > 0 || years().some(Boolean) });
  showCard(current(), Boolean(picked) && picked.id !== state.question?.id);
  updateReports(state);
}

async function request(path, query = [], body = undefined) {
  const answers = () => (imports || hasReports() ? [["answers", ""]] : []);
  const reply = await enqueue(() => call(path, [...filters(), ...answers(), ...query], body));
  if (reply.reload) {
    sessionStorage.problem = `The server now has other data${body ? ", so nothing was saved" : ""}.`;
    location.reload();
  }
  if (retry && !reply.stopped) showError(null);
  clearTimeout(retry);
  retry = reply.stopped ? setTimeout(refresh, RETRY_MILLISECONDS) : null;
  if (reply.counts) state = reply;
  return reply;
}

async function refresh() {
  const reply = await request("state");
  if (reply.error) showError(reply.error);
  else draw();
}

// `done` runs on success, before the page is drawn, and returns the status line.
async function change(path, body, done, query = []) {
  waiting++;
  $("status").textContent = "";
  const reply = await request(path, query, body);
  waiting--;
  showError(reply.error);
  $("status").textContent = reply.error ? "Not saved" : done(reply);
  if (reply.counts) {
    if (reply.undone || picked?.id === body.item || !body.item) picked = reply.undone ?? null;
    draw();
  }
  return reply;
}

// An answer or an undo while waiting is dropped: it would be meant for an item not yet shown.
function send(item, said) {
  if (waiting || !item) return;
  change("answer", { item: item.id, said, version: item.version }, () => `${saidText(said)}: ${item.title}`);
}

function undo() {
  const { item, number, text } = state.undo;
  if (!waiting) change("undo", { item, number }, () => `Undone: ${text}`);
}

async function importFiles(files, overwrite = false) {
  if (!files.length) return;
  imports++;
  document.body.classList.add("importing");
  const replies = await Promise.all([...files].map((file) => importFile(file, overwrite)));
  if (!--imports) document.body.classList.remove("importing");
  showError([...new Set(replies.map(({ error }) => error).filter(Boolean))].join("\n"));
  $("report").lastChild?.scrollIntoView({ block: "nearest" });
}

function importFile(file, overwrite) {
  const done = ({ report, report: { batch } }) => {
    addReport(file.name, report, {
      accept: (item, row, remember) => accept(batch, item, row, remember),
      overwrite: () => (closeReport(batch), importFiles([file], true)),
      undo: () => undoImport(batch),
    });
    return `Read ${file.name}`;
  };
  return change("import", file, done, [["name", file.name], ...(overwrite ? [["overwrite", ""]] : [])]);
}

function accept(batch, item, row, remember) {
  change("answer", { item: item.id, said: row.rating, version: item.version, batch }, (reply) => {
    remember(new Map(reply.answers));
    return `${savedText()} as ${ratingText(row.said)}: ${item.title}`;
  });
}

function undoImport(batch) {
  change("undo-import", { batch }, () => (closeReport(batch), "Undone: the whole import"));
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
  if (event.key === "Tab") tabbed = true;
  // A menu keeps the focus after a choice. It gets letters only from someone who came by Tab.
  const inMenu = event.target.matches("select");
  if (event.target.matches("input") || (inMenu && tabbed && !/^(Digit|Numpad)\d/.test(event.code))) {
    if (event.key === "Escape" || (event.key === "Enter" && !inMenu)) $("card").focus({ preventScroll: true });
    return;
  }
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
  $("file").onchange = async ({ target }) => (await importFiles(target.files), (target.value = ""));

  const dragging = (on) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", on);
  };
  document.ondragover = dragging(true);
  document.ondragleave = dragging(false);
  document.ondrop = (event) => (dragging(false)(event), importFiles(event.dataTransfer.files));
  document.addEventListener("keydown", onKey);
  document.onpointerdown = () => (tabbed = false);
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
  prepare(setup, { answer: (rating) => send(current(), rating), send, pick, undoImport });
  listen();
  refresh();
}
