// Match: the closest known compound beside each row of a table.

import { addressOf, read, record, write } from "../address.js";
import { about, download, post } from "../api.js";
import { fill, make, quiet, row, table } from "../dom.js";
import { searchLink } from "../links.js";
import { count, counted, decimal, formula, sentence, status } from "../notation.js";
import { Task } from "../task.js";
import { mountUpload, upload, withUpload } from "../upload.js";

const KINDS = {
  exact: "The same composition",
  "same elements": "The same elements in other proportions",
  substituted: "Close, but with other elements: another compound",
  none: "Nothing within the largest distance",
  unreadable: "The formula could not be read",
};
const PAGE = 50;
const OWN_COLUMNS = 2; // Shown beside the formulas. A download has them all.
const root = document.getElementById("match");
const [form, results, slider, pager] = ["form", ".results", "#slider", ".pager"].map((part) =>
  root.querySelector(part),
);
const task = new Task(root.querySelector(".state"), results);
const saving = new Task(root.querySelector(".state"));
// The rows are matched once, at any distance, so that the threshold needs no further request.
let matched = null;
let asked = null;
let only = null;
let page = 0;

export function show(parameters) {
  write(form, parameters);
  slider.value = threshold();
  only = Object.hasOwn(KINDS, parameters.get("only")) ? parameters.get("only") : null;
  mountUpload(root, about.limits.upload_rows, match);
  match();
}

function threshold() {
  const typed = form.max_distance.valueAsNumber;
  return typed >= 0 ? typed : Number(form.max_distance.defaultValue);
}

function remember(partial) {
  record("match", [...read(form), ...(only ? [["only", only]] : [])], partial);
}

function match() {
  const experimental = form.experimental.checked;
  if (asked?.version === upload.version && asked.experimental === experimental) return draw();
  if (asked?.version !== upload.version) results.hidden = true;
  [asked, matched, page] = [{ version: upload.version, experimental }, null, 0];
  if (!upload.file) return task.cancel();
  task.run({
    label: "Matching",
    worker: "uploads",
    ask: (signal) =>
      withUpload({ experimental, max_distance: "inf" }, (all, file) =>
        post("match", all, signal, file),
      ),
    show(answer) {
      matched = answer;
      draw();
    },
    failed() {
      results.hidden = true;
    },
  });
}

function draw() {
  if (!matched) return;
  const { match_kind: kinds, match_distance: distances } = matched.results;
  const largest = threshold();
  const kindOf = (place) => (distances[place] > largest ? "none" : kinds[place]);
  const counts = Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, 0]));
  const shown = [];
  for (const place of kinds.keys()) {
    counts[kindOf(place)] += 1;
    if (!only || kindOf(place) === only) shown.push(place);
  }
  for (const [kind, { button, share }] of legend) {
    button.ariaPressed = kind === only;
    button.querySelector("strong").textContent = count(counts[kind]);
    share.style.flexGrow = counts[kind];
    share.hidden = !counts[kind];
  }
  page = Math.max(0, Math.min(page, Math.ceil(shown.length / PAGE) - 1));
  const [first, last] = [page * PAGE, Math.min(shown.length, (page + 1) * PAGE)];
  const caption = only
    ? `${count(shown.length)} of ${counted(kinds.length, "row")}`
    : counted(kinds.length, "row");
  const rows = shown.length
    ? rowsOf(caption, shown.slice(first, last), kindOf)
    : make(
        "p",
        { className: "empty" },
        only ? "No row is of this kind." : "The table has no rows.",
      );
  fill(root.querySelector(".rows"), rows);
  const [previous, range, next] = pager.children;
  range.textContent = `${count(first + 1)}–${count(last)} of ${count(shown.length)}`;
  [previous.disabled, next.disabled, pager.hidden] = [
    !first,
    last === shown.length,
    shown.length <= PAGE,
  ];
  results.hidden = false;
}

function rowsOf(caption, places, kindOf) {
  const {
    table: { columns, formula_column: taken },
    cells,
    formulas,
    numbers,
    unit,
    results: found,
  } = matched;
  const own = [...columns.keys()].filter((column) => column !== taken).slice(0, OWN_COLUMNS);
  const headings = [
    [sentence(`${unit} `), "rank"],
    ...own.map((column) => [columns[column], "own wide"]),
    [columns[taken] ?? "Composition"],
    ["Match", "closest"],
    ["Distance", "number"],
    ["Kind"],
    ["Status"],
  ];
  const rows = places.map((place) => {
    const [kind, note, closest] = [kindOf(place), found.match_note[place], found.match[place]];
    const start = [numbers[place], ...own.map((column) => cells[column][place])];
    if (kind === "unreadable") {
      const line = row(headings, [
        ...start,
        make("code", {}, cells[taken]?.[place]),
        sentence(note),
      ]);
      Object.assign(line.lastChild, { colSpan: 4, className: "fault" });
      return line;
    }
    const link = make(
      "a",
      { href: addressOf("search", { q: formulas[place] }), title: cells[taken]?.[place] ?? "" },
      formula(formulas[place]),
    );
    const distance = decimal(found.match_distance[place]);
    return row(headings, [
      ...start,
      [link, note && make("p", { className: "note" }, sentence(note))],
      closest && (kind === "none" ? quiet("closest: ", formula(closest)) : searchLink(closest)),
      kind === "none" ? quiet(distance) : distance,
      make("span", { className: "kind", "data-kind": kind }, kind),
      kind !== "none" && status(found.match_status[place]),
    ]);
  });
  return table(caption, headings, rows);
}

const legend = new Map(
  Object.entries(KINDS).map(([kind, title]) => {
    const label = make("span", { className: "kind", "data-kind": kind }, kind);
    const button = make("button", { title }, make("strong"), " ", label);
    button.onclick = () => {
      [only, page] = [only === kind ? null : kind, 0];
      remember();
      draw();
    };
    const share = make("span", { "data-kind": kind });
    root.querySelector(".kinds").append(button);
    root.querySelector(".shares").append(share);
    return [kind, { button, share }];
  }),
);

form.oninput = ({ target }) => {
  if (target === slider) form.max_distance.value = slider.value;
  else slider.value = threshold();
  remember(target !== form.experimental);
  match();
};
form.max_distance.onchange = () => {
  form.max_distance.value = threshold();
  remember();
};
for (const button of pager.querySelectorAll("button")) {
  button.onclick = () => {
    page += Number(button.dataset.step);
    draw();
  };
}
for (const button of form.querySelectorAll("[data-format]")) {
  const { format } = button.dataset;
  button.onclick = () => {
    const name = `${upload.file.name.replace(/\.\w+(\.gz)?$/, "")}-matched.${format}`;
    const parameters = {
      format,
      max_distance: threshold(),
      experimental: form.experimental.checked,
    };
    saving.run({
      label: "Writing the file",
      worker: "uploads",
      ask: (signal) =>
        withUpload(parameters, (all, file) => download(name, "match", all, signal, file)),
    });
  };
}
