// Search: how a formula is read, and the known compounds closest to it.

import { addressOf, aimTab, read, record, write } from "../address.js";
import { about, get } from "../api.js";
import { fill, make, quiet, row, table } from "../dom.js";
import { entryLink, projectLink, searchLink } from "../links.js";
import { decimal, formula, percent, sentence, spaceGroup, status } from "../notation.js";
import { flag, Task } from "../task.js";
import { planOf } from "./plan.js";

const EXAMPLES = [
  "Li6PS5Cl",
  "Li1.3Al0.3Ti1.7(PO4)3",
  "Ba0.6Sr0.4TiO3",
  "CuSO4·5H2O",
  "CoCrFeMnNi",
];
const HEADINGS = [
  ["#", "rank wide"],
  ["Formula"],
  ["Distance", "number"],
  ["Status"],
  ["Space group", "wide"],
  ["Above hull, eV/atom", "number wide"],
  ["Entry", "links wide"],
];
const root = document.getElementById("search");
const [form, empty, results, reading] = ["form", ".empty", ".results", "#reading"].map((part) =>
  root.querySelector(part),
);
const task = new Task(root.querySelector(".state"), results);
let opened = null; // The formula of the result whose plan is shown.
let typing;

export function show(parameters) {
  write(form, parameters);
  opened = parameters.get("open");
  search();
}

function remember(partial) {
  record("search", [...read(form), ...(opened ? [["open", opened]] : [])], partial);
}

function search() {
  clearTimeout(typing);
  const parameters = read(form);
  const text = parameters.get("q");
  empty.hidden = Boolean(text);
  if (!text) {
    task.cancel();
    flag(form);
    fill(reading);
    fill(results);
    return aimTab("map", {});
  }
  task.run({
    label: "Searching",
    ask: (signal) => get("search", parameters, signal),
    show(found) {
      flag(form);
      results.inert = false;
      aimTab("map", { q: text });
      showReading(found.reading, text);
      showResults(found, text);
    },
    failed(error) {
      flag(form, error);
      // Earlier results stay, faded, so that the page does not jump at each unfinished bracket.
      results.inert = true;
      fill(reading, error.field === "q" && fault(text, error));
      return error.field === "q";
    },
  });
}

function showReading({ formula: printed, fractions, notes }, text) {
  const shares = Object.entries(fractions).map(([symbol, share]) =>
    make("span", {}, symbol, " ", quiet(percent(share)), " "),
  );
  fill(
    reading,
    make(
      "p",
      {},
      quiet("Read as "),
      make("strong", {}, formula(printed)),
      " ",
      make("span", { className: "fractions" }, shares),
    ),
    make("a", { href: addressOf("map", { q: text }) }, "Show on the map"),
    notes.map((note) => make("p", { className: "note" }, `${sentence(note)}.`)),
  );
}

function fault(text, { message, position }) {
  const characters = [...text]; // The server counts code points.
  const marked =
    position >= 0 &&
    make(
      "code",
      {},
      characters.slice(0, position).join(""),
      make("mark", {}, characters[position] ?? " "),
      characters.slice(position + 1).join(""),
    );
  return make("p", { className: "fault" }, marked, " ", sentence(message));
}

function showResults({ reading, results: compounds }, text) {
  if (!compounds.length) {
    return fill(results, make("p", { className: "empty" }, "No compound passes these filters."));
  }
  const openers = new Map();
  const rows = compounds.map((compound) => {
    const opener = make(
      "button",
      { className: "opener", "aria-expanded": false },
      formula(compound.formula),
    );
    const line = row(HEADINGS, [
      compound.rank,
      opener,
      decimal(compound.distance),
      status(compound.status),
      groupOf(compound),
      decimal(compound.e_above_hull),
      linksOf(compound, [compound.id]),
    ]);
    line.className = "opens";
    line.onclick = ({ target }) => {
      if (target.closest("a") || !getSelection().isCollapsed) return;
      opened = opened === compound.formula ? null : compound.formula;
      remember();
      showOpened();
    };
    openers.set(compound, opener);
    return line;
  });

  function showOpened() {
    results.querySelector(".detail")?.remove();
    for (const [compound, opener] of openers) {
      opener.ariaExpanded = compound.formula === opened;
      if (compound.formula === opened) opener.closest("tr").after(detail(text, compound));
    }
  }

  const caption = ["Closest to ", formula(reading.formula), quiet(" · open a result to see why")];
  fill(results, table(caption, HEADINGS, rows));
  showOpened();
}

function groupOf({ space_group: number }) {
  return number && make("span", {}, spaceGroup(about.space_groups[number]), quiet(` (${number})`));
}

function linksOf({ source, formula: text, e_above_hull: energy }, ids) {
  const inProject = source === "Materials Project" || (about.bundled && energy !== null);
  return [...ids.map((id) => entryLink(source, id)), inProject && projectLink(text)].flatMap(
    (link) => [link, " "],
  );
}

function detail(query, compound) {
  const facts = [
    ["Entries", linksOf(compound, compound.ids.split("; "))],
    ["Source", !about.bundled && compound.source],
    ["Space group", groupOf(compound), "narrow"],
    [
      "Above hull",
      compound.e_above_hull !== null && `${decimal(compound.e_above_hull)} eV/atom`,
      "narrow",
    ],
    ["Note", compound.note],
    ["Search for", searchLink(compound.formula)],
  ];
  const list = facts
    .filter(([, value]) => value)
    .map(([name, value, className = ""]) =>
      make("div", { className }, make("dt", {}, name), make("dd", { className: "links" }, value)),
    );
  const cell = make(
    "td",
    { colSpan: HEADINGS.length },
    planOf(query, compound.formula, make("dl", {}, list)),
  );
  return make("tr", { className: "detail" }, cell);
}

form.oninput = () => {
  opened = null;
  task.cancel();
  clearTimeout(typing);
  remember(true);
  typing = setTimeout(search, 90);
};
form.onsubmit = () => {
  remember();
  search();
};
// The arrow keys lead from the formula into the results, and along them.
root.onkeydown = (event) => {
  const stops = [form.q, ...results.querySelectorAll(".opener")];
  const [place, step] = [stops.indexOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (place < 0 || !step) return;
  event.preventDefault();
  stops[place + step]?.focus();
};
form.noValidate = true;
form.k.max = about.limits.k;
fill(root.querySelector(".examples"), EXAMPLES.map(searchLink));
