// Draws the server's state.

import { $, count, element, redraw, span } from "./dom.js";

let setup; // what stays the same while the server runs
let controls;
let actions;

// The server words ratings, such as "4.5" or "liked"; the page adds the star.
export const ratingText = (said) => (controls.kind === "stars" ? `${said} ★` : said);

const expectedText = (item) => (setup.isFit ? item.expected : ratingText(item.expected));

export const savedText = () => (setup.saved ? "Saved" : "Noted");

export function saidText(said) {
  const words = { skipped: `${savedText()} as ${setup.kind.skipped}`, dismissed: "Dismissed", removed: "Removed" };
  return words[said] ?? `${savedText()} as ${ratingText(controls.words[controls.values.indexOf(said)])}`;
}

export function prepare(given, handlers) {
  [setup, controls, actions] = [given, given.controls, handlers];
  const { name, kind, tags, years, unused } = setup;
  document.title = `${name} · sagrs`;
  $("name").textContent = name;
  $("skip-text").textContent = kind.skip;
  $("next").textContent = kind.heading;
  $("predicted").textContent = setup.isFit ? "how well it fits" : "your predicted rating";
  $("tag").append(...tags.map((tag) => element("option", { value: tag }, tag)));
  $("tag").hidden = !tags.length;
  $("years").hidden = !years;
  if (years) [$("first").placeholder, $("last").placeholder] = years.map((year) => (year > 0 ? year : "any"));
  $("unsaved").hidden = setup.saved;
  $("unused").hidden = !unused.length;
  $("unused").firstElementChild.textContent = `Saved answers that are not used: ${count(unused.length)}`;
  for (const line of unused) $("unused").lastElementChild.append(element("li", {}, line));
  showChoices(controls, actions.answer);
}

export function show(state, { filtered }) {
  $("undo").disabled = !state.undo;
  $("undo-text").textContent = $("undo").title = state.undo?.text ?? "";
  for (const option of $("history-state").options) {
    const name = option.value === "skipped" ? setup.kind.skipped : option.value;
    option.textContent = `${count(state.counts[option.value])} ${name}`;
  }
  $("watch").dataset.empty = !state.hasRatings
    ? "Your list starts with your first rating."
    : `Nothing is left${filtered ? " that fits these filters" : ""}.`;
  showItems($("watch"), state.watch, "Dismiss", "dismissed", expectedText);
  showYears(state);
  const none = $("history-search").value ? "None of these matches." : "Nothing yet.";
  const fresh = Object.values(state.counts).every((number) => !number);
  $("history").dataset.empty = fresh
    ? `${setup.saved ? "Each rating is saved on this computer as you give it. " : ""}To bring the ratings that you have, drop an export from Letterboxd, IMDb, MovieLens or Goodreads on this page.`
    : none;
  $("history-filters").hidden = fresh;
  showItems($("history"), state.history, "Remove", "removed", ownText);
  $("more").hidden = !state.more;
  showImports(state.imports);
  showTaste(state.taste);
}

const ownText = (item) => (item.said ? ratingText(item.said) : "");

// Says how the years were read, unless that is just as they were typed.
function showYears({ years: [first, last], yearsProblem }) {
  const asTyped = [first ?? "", last ?? ""].join() === [$("first").value, $("last").value].join();
  const read = [first !== null && `from ${first}`, last !== null && `to ${last}`].filter(Boolean).join(" ");
  $("years-note").textContent = yearsProblem ? `Not applied: ${yearsProblem}` : asTyped ? "" : read;
}

function showImports(imports) {
  const row = ({ batch, time, count, titles }) => {
    const when = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const labels = { className: "chip", ariaLabel: `Undo the import of ${count}, ${when}` };
    const undo = element("button", { ...labels, onclick: () => actions.undoImport(batch) }, "Undo");
    return element("li", {}, span("", `${count}, ${when}`), span("byline", titles.join(" · ")), undo);
  };
  $("imports-panel").hidden = !imports.length;
  redraw($("imports"), imports, () => imports.map(row));
}

export function showTags(tags, remove) {
  const chip = (tag) => {
    const properties = { className: "chip", ariaLabel: `Stop filtering by ${tag}` };
    return element("button", { ...properties, onclick: () => remove(tag) }, `${tag} ×`);
  };
  $("chosen").replaceChildren(...tags.map(chip));
  $("tag").value = "";
}

function showChoices({ kind, values }, answer) {
  const keys = values.map((value, place) => {
    if (kind === "thumbs") return "NY"[place];
    if (kind === "stars") return value % 1 ? `Shift+${Math.ceil(value)}` : `${value}`;
    if (value === 10 && values[0] === 1) return "0";
    return /^\d$/.test(value) ? `${value}` : null;
  });
  const buttons = values.map((value, place) => {
    const button = element("button", { value, onclick: () => answer(value) });
    if (keys[place]) button.setAttribute("aria-keyshortcuts", keys[place]);
    if (kind === "stars") {
      button.ariaLabel = button.title = value === 1 ? "1 star" : `${value} stars`;
      button.className = value % 1 ? "left" : values.includes(value - 0.5) ? "right" : "whole";
      button.append(span("star"), value % 1 ? "" : element("kbd", {}, value));
    } else if (kind === "thumbs") {
      button.className = "pill";
      button.append(span("thumb"), ["Not for me", "Liked it"][place], element("kbd", {}, keys[place]));
    } else {
      button.className = "pill";
      button.append(value);
    }
    return button;
  });
  $("choices").className = kind;
  $("choices").replaceChildren(...buttons);
  if (keys.includes("Shift+5") && matchMedia("(hover: hover)").matches) {
    $("status").textContent = "Hold Shift for half a star less.";
  }
}

export function showCard(item, picked) {
  const rated = item && item.rating !== null;
  const prompt = rated ? `Your rating: ${ownText(item)}. Change it?` : "How did you like it?";
  $("prompt").textContent = item ? prompt : "That is everything";
  $("title").textContent = item?.title ?? "Nothing left to ask";
  $("byline").textContent = item?.byline ?? "";
  $("tags").replaceChildren(...(item?.tags ?? []).map((tag) => element("li", {}, tag)));
  $("why").textContent = item ? item.why : "You can still search for an item, or choose one below.";
  $("answers").hidden = !item;
  $("skip").hidden = !item || rated;
  $("remove").hidden = !rated;
  $("back").hidden = !picked;
  controls.words.forEach((said, place) => $("choices").children[place].classList.toggle("given", said === item?.said));
  if ($("card").dataset.item !== item?.id) animateArrival($("question"));
  $("card").dataset.item = item?.id ?? "";
}

function animateArrival(target) {
  target.classList.remove("arriving");
  void target.offsetWidth; // a layout between the two restarts the animation
  target.classList.add("arriving");
}

function showItems(list, items, verb, said, score) {
  const before = new Set([...list.children].map((row) => row.dataset.item));
  const itemRow = (item) => {
    const parts = [named(item), span("score", score(item)), span("why", item.why)];
    const choose = element("button", { className: "item", onclick: () => actions.pick(item) }, ...parts);
    const labels = { className: "drop", title: verb, ariaLabel: `${verb} ${item.title}` };
    const drop = element("button", { ...labels, onclick: () => actions.send(item, said) }, "×");
    const row = element("li", {}, choose, drop);
    row.dataset.item = item.id;
    row.classList.toggle("arriving", !before.has(item.id));
    return row;
  };
  redraw(list, items, () => items.map(itemRow));
}

const named = (item) => span("", span("title", item.title), " ", span("byline", item.byline));

// Rows are kept from one state to the next, so that bars grow to their new lengths.
function showTaste(tastes) {
  const sizes = tastes.map(({ effect }) => Math.abs(effect));
  const full = Math.max(...sizes, controls.span / 10);
  const before = new Map([...$("taste").children].map((row) => [row.dataset.name, row]));
  const rows = tastes.map(({ name }) => before.get(name) ?? tasteRow(name));
  $("taste").replaceChildren(...rows);
  void $("taste").offsetWidth; // so that the transitions start from the old values
  tastes.forEach(({ effect, sure, text }, place) => {
    const row = rows[place];
    row.style.setProperty("--effect", effect / full);
    row.className = `${effect > 0 ? "like" : "dislike"} ${sure ? "" : "unsure"}`;
    row.lastChild.textContent = text.replace("-", "−");
  });
  $("taste-note").textContent = tastes.some(({ sure }) => !sure) ? "pale: few ratings so far" : "";
}

function tasteRow(name) {
  const row = element("li", {}, span("name", name), span("track", span("bar")), span("effect"));
  row.dataset.name = name;
  return row;
}

export function showFound(items, highlighted) {
  const rows = (items ?? []).map((item, place) => {
    const parts = [named(item), span("score", ownText(item)), span("why", item.tags.join(" · "))];
    const option = { id: `found-${place}`, role: "option", ariaSelected: place === highlighted };
    return element("li", { ...option, onclick: () => actions.pick(item) }, ...parts);
  });
  $("found").replaceChildren(...rows);
  $("found").hidden = !items;
  $("search").ariaExpanded = Boolean(items);
  $("search").setAttribute("aria-activedescendant", rows[highlighted]?.id ?? "");
}
