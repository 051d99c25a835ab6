// The table that Match and Map share, and the choice of its sheet and column. It stays in the
// browser, and is sent again with each request.

import { about } from "./api.js";
import { fill, make } from "./dom.js";
import { count, sentence } from "./notation.js";

const root = document.getElementById("upload");
const picker = root.querySelector("[type=file]");
const [sheet, column, elementColumns] = root.querySelectorAll("[name]");
const ELEMENTS = ","; // The choice of a column for each element.
const megabytes = about.limits.upload_bytes / 2 ** 20;
let changed;

/** `version` changes with the file, its sheet and its column. */
export const upload = { file: null, version: 0 };

/** Move the controls into a view, which `onChange` then brings up to date. */
export function mountUpload(view, maxRows, onChange) {
  view.querySelector(".upload-here").append(root);
  root.querySelector(".drop .quiet").textContent =
    `Excel, CSV, Parquet or JSON, up to ${megabytes} MiB and ${count(maxRows)} rows. The server keeps no copy.`;
  root.hidden = false;
  changed = onChange;
}

/** Return `send(parameters, file)`, and offer the sheets and columns that its answer names. */
export async function withUpload(parameters, send) {
  const { file, version } = upload;
  if (file.size > about.limits.upload_bytes) {
    throw new Error(
      `The file is over the limit of ${megabytes} MiB. Split it, or use the command line.`,
    );
  }
  const place = {
    sheet: sheet.value,
    column: column.value === ELEMENTS ? elementColumns.value : column.value,
  };
  const all = [
    ...new URLSearchParams(parameters),
    ...Object.entries(place).filter(([, value]) => value),
  ];
  const offerIfCurrent = (table) => table && version === upload.version && offer(table);
  try {
    const answer = await send(all, file);
    offerIfCurrent(answer?.table);
    return answer;
  } catch (error) {
    offerIfCurrent(error.table);
    throw error;
  }
}

function offer({ columns, sheets, formula_column: taken, notes = [] }) {
  const found =
    taken === undefined ? "Choose…" : taken === null ? "One for each element" : columns[taken];
  // A name that is blank or repeated cannot say which column is meant.
  const isClear = (name) => name.trim() && columns.indexOf(name) === columns.lastIndexOf(name);
  const choices = columns.map((name, place) => [
    isClear(name) ? name : `${place + 1}`,
    name || `column ${place + 1}`,
  ]);
  if (!column.value) {
    const automatic = ["", taken === undefined ? found : `${found} (found)`];
    setOptions(column, [automatic, ...choices, [ELEMENTS, "One for each element…"]]);
  }
  if (!sheet.value && sheets.length) {
    setOptions(sheet, [["", "First with formulas"], ...sheets.map((name) => [name, name])]);
  }
  fill(
    root.querySelector(".notes"),
    notes.map((note) => make("li", {}, sentence(note))),
  );
}

function setOptions(select, options) {
  fill(
    select,
    options.map(([value, text]) => make("option", { value }, text)),
  );
  select.parentElement.hidden = !options.length;
}

function update() {
  elementColumns.parentElement.hidden = column.value !== ELEMENTS;
  if (column.value === ELEMENTS && !elementColumns.value) return elementColumns.focus();
  fill(root.querySelector(".notes"));
  upload.version += 1;
  changed();
}

function choose(file) {
  upload.file = file;
  picker.value = elementColumns.value = "";
  setOptions(sheet, []);
  setOptions(column, []);
  root.querySelector(".drop").hidden = Boolean(file);
  root.querySelector(".chosen").hidden = !file;
  root.querySelector(".file strong").textContent = file?.name ?? "";
  (file ? root.querySelector(".file strong") : picker).focus();
  update();
}

picker.onchange = () => picker.files.length && choose(picker.files[0]);
root.querySelector(".file button").onclick = () => choose(null);
column.onchange = elementColumns.onchange = update;
sheet.onchange = () => {
  setOptions(column, []);
  update();
};

// A file may be dropped anywhere on a view that takes one.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!root.offsetParent || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    root.classList.toggle("over", type === "dragover");
    if (type === "drop") choose(event.dataTransfer.files[0]);
  });
}
