// What an import did, and the rows that it left for the person to settle.

import { $, count, element, span } from "./dom.js";
import { ratingText } from "./view.js";

export function showReport(name, report, { accept, overwrite, undo }) {
  const action = (label, onclick) => element("button", { className: "pill", onclick }, label);
  const close = () => ($("report").hidden = true);

  const doubtful = report.doubtful.map((row) => {
    const choices = span("choices");
    for (const item of row.items) {
      const onclick = async () => {
        if (await accept(item, row.rating)) choices.replaceChildren(`Saved for ${item.title}`);
      };
      choices.append(action(`It is ${item.title}${item.byline && `, ${item.byline}`}`, onclick));
    }
    return [span("", `${row.name}, ${ratingText(row.rating)}`), choices];
  });
  const taken = report.close.map((row) => [`${row.name} → ${row.items[0].title}`]);

  $("report-name").textContent = name;
  $("report-summary").textContent = report.summary;
  $("report-lists").replaceChildren(
    ...list("Doubtful, so not imported", doubtful, true),
    ...list("Matched, though the title or year differs", taken, true),
    ...list("Left as you have changed them since", report.kept.map((title) => [title])),
    ...list("Not in the catalogue", report.unknown.map((title) => [title])),
  );
  $("report-actions").replaceChildren(
    action("Done", close),
    ...(report.kept.length ? [action("Overwrite my changes", overwrite)] : []),
    ...(report.taken ? [action("Undo this import", async () => (await undo()) && close())] : []),
  );
  $("report").hidden = false;
  $("report").scrollIntoView({ block: "nearest" });
}

function list(heading, rows, open = false) {
  const items = element("ul", {});
  for (const row of rows) items.append(element("li", {}, ...row));
  const summary = element("summary", {}, `${heading}: ${count(rows.length)}`);
  return rows.length ? [element("details", { open }, summary, items)] : [];
}
