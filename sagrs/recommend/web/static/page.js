// The page's behaviour: talking to the server, the keyboard and the search box.

import { $, ratingText, show, showCard, showFound } from "./view.js";

let state; // as the server last sent it
let picked = null; // an item that the person chose, shown in place of the question
let busy = false;
let found = [];
let highlighted = 0;
let searching = Promise.resolve();

const current = () => picked ?? state?.question;

async function call(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  let problem = "The server has stopped. Your earlier ratings are saved; start it again to go on.";
  try {
    const response = await fetch(`/api/${path}`, body && { ...post, body: JSON.stringify(body) });
    const reply = await response.json();
    $("problem").hidden = response.ok;
    if (response.ok) return reply;
    problem = reply.error;
  } catch {
    $("problem").hidden = false;
  }
  $("problem").textContent = problem;
  return null;
}

// Keys pressed while waiting are dropped: they would answer for an item not yet shown.
async function update(path, body, describe) {
  if (busy) return;
  busy = true;
  const reply = await call(path, body);
  busy = false;
  if (!reply) return;
  state = reply;
  if (body) picked = reply.undone ?? null;
  if (describe) $("status").textContent = describe(reply);
  show(state, { answer, pick });
  showCard(current(), picked && picked.id !== state.question?.id);
}

function answer(rating) {
  const item = current();
  if (!item) return;
  const said = rating === null ? "not seen" : ratingText(rating);
  update("answer", { item: item.id, rating }, () => `Saved as ${said}: ${item.title}`);
}

function undo() {
  update("undo", {}, ({ undone }) => (undone ? `Undone: ${undone.title}` : "Nothing to undo"));
}

function pick(item) {
  picked = item;
  closeSearch();
  showCard(current(), item !== null);
  $("card").focus({ preventScroll: true });
  $("card").scrollIntoView({ block: "nearest" });
}

async function search() {
  const text = $("search").value;
  const reply = text.trim() && (await call(`search?${new URLSearchParams({ text })}`));
  if (text !== $("search").value) return; // a later search has begun
  [found, highlighted] = [reply?.found ?? [], 0];
  showFound(reply ? found : null, highlighted, pick);
}

function closeSearch() {
  $("search").value = "";
  found = [];
  showFound(null);
}

async function onSearchKey(event) {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move && found.length) {
    event.preventDefault();
    highlighted = (highlighted + move + found.length) % found.length;
    showFound(found, highlighted, pick);
  } else if (event.key === "Enter" && !event.isComposing) {
    await searching;
    if (found.length) pick(found[highlighted]);
  } else if (event.key === "Escape") {
    pick(picked);
  }
}

function onKey(event) {
  if (event.target === $("search")) return onSearchKey(event);
  if (event.repeat || event.altKey || event.ctrlKey || event.metaKey || !state) return;
  const shifted = event.shiftKey && /^Digit/.test(event.code) && !/\d/.test(event.key);
  const key = shifted ? `shift+${event.code.at(-1)}` : event.key.toLowerCase();
  const button = [...document.querySelectorAll("button[aria-keyshortcuts]")].find(
    (button) => button.getAttribute("aria-keyshortcuts").toLowerCase() === key,
  );
  if (button || event.key === "/") event.preventDefault();
  if (event.key === "/") $("search").focus();
  else button?.click();
}

$("skip").onclick = () => answer(null);
$("undo").onclick = undo;
$("back").onclick = () => pick(null);
$("search").oninput = () => (searching = search());
$("search").onblur = closeSearch;
$("found").onmousedown = (event) => event.preventDefault(); // keeps the list open for the click
document.onkeydown = onKey;
document.onvisibilitychange = () => document.hidden || update("state"); // another tab may have rated
update("state");
