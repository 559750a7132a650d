// What each import did, and the rows that it left for the person to settle.

import { $, count, element, redraw, span } from "./dom.js";
import { ratingText, savedText } from "./view.js";

const open = new Map(); // by the import's number, its panel and the function that updates it

export const hasReports = () => open.size > 0;

export function closeReport(batch) {
  open.get(batch)?.panel.remove();
  open.delete(batch);
}

export function updateReports(state) {
  const answers = new Map(state.answers);
  for (const [batch, { update }] of open) update(answers, state.imports.some((one) => one.batch === batch));
}

export function addReport(name, report, { accept, overwrite, undo }) {
  const rows = report.doubtful.map((row) => doubtfulRow(row, accept));
  const doubtful = list("Doubtful, so not imported", rows.map((row) => row.cells), true);
  const change = (from, to) => (from === to ? `still ${ratingText(to)}` : `${ratingText(from)} → ${ratingText(to)}`);
  const replaced = report.replaced.map(([title, from, to]) => [`${title}: ${change(from, to)}`]);
  const [summary, undoButton] = [element("p", {}), pill(undo, "Undo this import")];
  const overwriteButton = report.kept.length ? [pill(overwrite, "Overwrite my changes")] : [];
  const panel = element(
    "section",
    { className: "panel report", ariaLabel: `Import of ${name}` },
    element("h2", {}, "Import ", element("small", {}, name)),
    summary,
    doubtful,
    list("Your earlier ratings that it replaced", replaced, true),
    list("Matched, though the title or year differs", report.close.map((names) => [names.join(" → ")]), true),
    list("Left as you have changed them since", report.kept.map((title) => [title])),
    list("Not in the catalogue", report.unknown.map((title) => [title])),
    element("div", { className: "actions" }, pill(() => closeReport(report.batch), "Done"), ...overwriteButton, undoButton),
  );

  function update(answers, canUndo) {
    const accepted = rows.filter((row) => row.update(answers)).length;
    summary.textContent = report.summary + (accepted ? ` You have accepted ${count(accepted)} since.` : "");
    doubtful.firstChild.textContent = accepted
      ? `Doubtful: ${count(accepted)} accepted, ${count(rows.length - accepted)} left`
      : `Doubtful, so not imported: ${count(rows.length)}`;
    undoButton.hidden = !canUndo;
  }

  open.set(report.batch, { panel, update });
  $("report").append(panel);
}

// A row counts as accepted for as long as the answer that it gave is its item's latest.
function doubtfulRow(row, accept) {
  const choices = span("choices");
  const given = new Map(); // by item, the version that accepting it made

  function choice(item) {
    const remember = (answers) => given.set(item.id, answers.get(item.id).version);
    const details = [item.byline && span("byline", item.byline)];
    if (item.said === row.said) details.push(span("byline", `already ${ratingText(item.said)}`));
    else if (item.said) details.push(span("replaces", `replaces your rating: ${ratingText(item.said)}`));
    return pill(() => accept(item, row, remember), `It is ${item.title} `, ...details);
  }

  function update(answers) {
    const items = row.items.map((item) => ({ ...item, version: 0, said: null, ...answers.get(item.id) }));
    const accepted = items.find((item) => given.get(item.id) === item.version);
    redraw(choices, [items, accepted], () => (accepted ? [`${savedText()} for ${accepted.title}`] : items.map(choice)));
    return accepted;
  }

  return { cells: [span("", `${row.name}, ${ratingText(row.said)}`), choices], update };
}

const pill = (onclick, ...children) => element("button", { className: "pill", onclick }, ...children);

function list(heading, rows, open = false) {
  const items = element("ul", {});
  for (const row of rows) items.append(element("li", {}, ...row));
  const summary = element("summary", {}, `${heading}: ${count(rows.length)}`);
  return element("details", { open, hidden: !rows.length }, summary, items);
}
