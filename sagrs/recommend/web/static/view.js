// Draws the server's state. The catalogue's text only ever becomes text nodes.

export const $ = (id) => document.getElementById(id);

let controls;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const span = (className, ...children) => element("span", { className }, ...children);

export function ratingText(rating) {
  const { kind, low, high } = controls;
  if (kind === "thumbs") return rating >= (low + high) / 2 ? "liked" : "disliked";
  return kind === "stars" ? `${rating} ★` : `${rating}`;
}

function expectedText(rating) {
  const { kind, low, high } = controls;
  if (kind === "thumbs") return `${Math.round((100 * (rating - low)) / (high - low))}%`;
  return kind === "stars" ? `${rating.toFixed(1)} ★` : rating.toFixed(1);
}

export function show(state, { answer, pick }) {
  if (!controls) showChoices((controls = state.controls), answer);
  document.title = `${state.name} · sagrs`;
  $("name").textContent = state.name;
  $("undo").disabled = state.rated + state.skipped === 0;
  $("counts").textContent = ["rated", "skipped"]
    .filter((count) => state[count])
    .map((count) => `${state[count]} ${count}`)
    .join(", ");
  $("watch").dataset.empty = state.rated
    ? "You have rated everything here."
    : "Your list starts with your first rating.";
  showItems($("watch"), state.watch, pick, (item) => [item.why, expectedText(item.predicted)]);
  showItems($("history"), state.history, pick, (item) => ["", ratingText(item.rating)]);
  showTaste(state.taste);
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
  const prompt = rated ? `Your rating: ${ratingText(item.rating)}. Change it?` : "How did you like it?";
  $("prompt").textContent = item ? prompt : "That is everything";
  $("title").textContent = item?.title ?? "Nothing left to ask";
  $("tags").replaceChildren(...(item?.tags ?? []).map((tag) => element("li", {}, tag)));
  $("why").textContent = item ? item.why : "You can still search for an item, or choose one below.";
  $("answers").hidden = !item;
  $("back").hidden = !picked;
  for (const button of $("choices").children) {
    button.classList.toggle("given", rated && Number(button.value) === item.rating);
  }
  if ($("card").dataset.item !== item?.id) replay($("question"));
  $("card").dataset.item = item?.id ?? "";
}

function replay(target) {
  target.classList.remove("arriving");
  void target.offsetWidth; // a layout between the two restarts the animation
  target.classList.add("arriving");
}

function showItems(list, items, pick, describe) {
  const before = new Set([...list.children].map((row) => row.dataset.item));
  const rows = items.map((item) => {
    const [why, score] = describe(item);
    const parts = [span("title", item.title), span("score", score), span("why", why)];
    const row = element("li", {}, element("button", { onclick: () => pick(item) }, ...parts));
    row.dataset.item = item.id;
    row.classList.toggle("arriving", !before.has(item.id));
    return row;
  });
  list.replaceChildren(...rows);
}

// Rows are kept from one state to the next, so that bars grow and rows slide to their new places.
function showTaste(tastes) {
  const sizes = tastes.map(({ effect }) => Math.abs(effect));
  const full = Math.max(...sizes, (controls.high - controls.low) / 10);
  const before = new Map([...$("taste").children].map((row) => [row.dataset.name, row]));
  const rows = tastes.map(({ name }) => before.get(name) ?? tasteRow(name));
  $("taste").replaceChildren(...rows);
  void $("taste").offsetWidth; // so that the transitions start from the old values
  tastes.forEach(({ effect, sure }, place) => {
    const row = rows[place];
    row.style.setProperty("--place", place);
    row.style.setProperty("--effect", effect / full);
    row.className = `${effect > 0 ? "like" : "dislike"} ${sure ? "" : "unsure"}`;
    row.lastChild.textContent = `${effect > 0 ? "+" : "−"}${Math.abs(effect).toFixed(2)}`;
  });
  $("taste").style.setProperty("--rows", tastes.length);
  $("taste-note").textContent = tastes.some(({ sure }) => !sure) ? "pale: few ratings so far" : "";
}

function tasteRow(name) {
  const row = element("li", { title: name }, span("name", name), span("track", span("bar")), span("effect"));
  row.dataset.name = name;
  return row;
}

export function showFound(items, highlighted, pick) {
  const rows = (items ?? []).map((item, place) => {
    const score = item.rating === null ? "" : ratingText(item.rating);
    const parts = [span("title", item.title), span("score", score), span("why", item.tags.join(" · "))];
    const option = { id: `found-${place}`, role: "option", ariaSelected: place === highlighted };
    return element("li", { ...option, onclick: () => pick(item) }, ...parts);
  });
  $("found").replaceChildren(...rows);
  $("found").hidden = !items;
  $("search").ariaExpanded = Boolean(items);
  $("search").setAttribute("aria-activedescendant", rows[highlighted]?.id ?? "");
}
