// Recommend: ranked candidates beside their triangle or line. Each picks out the other.

import { addressOf, read, record, write } from "../address.js";
import { about, download, post } from "../api.js";
import { figureImage, fill, make, quiet, row, table } from "../dom.js";
import { projectLink, searchLink } from "../links.js";
import { decimal, formula, percent, sentence, status } from "../notation.js";
import { flag, Task } from "../task.js";

const EXAMPLES = [
  ["end_members", ["Li2S", "GeS2", "P2S5"]],
  ["end_members", ["Li2O", "La2O3", "ZrO2"]],
  ["end_members", ["BaO", "Nb2O5"]],
  ["elements", ["Ba Zr S"]],
];
const HEADINGS = [["#", "rank"], ["Candidate and its analogues"], ["Score", "number"], ["Status"]];
const root = document.getElementById("recommend");
const [form, empty, results] = ["form", ".empty", ".results"].map((part) =>
  root.querySelector(part),
);
const task = new Task(root.querySelector(".state"), results);
const saving = new Task(root.querySelector(".state"));
let asked = null; // The parameters of what is shown, or on its way.
let picked = null; // The formula of the chosen candidate.
let showPicked = () => {};

export function show(parameters) {
  form.mode.value = parameters.has("elements") ? "elements" : "end_members";
  showMode();
  write(form, parameters);
  picked = parameters.get("open");
  recommend();
}

function showMode() {
  for (const set of form.querySelectorAll("fieldset"))
    set.hidden = set.disabled = set.dataset.mode !== form.mode.value;
}

function recommend() {
  const parameters = read(form);
  if (`${parameters}` === `${asked}`) return showPicked();
  asked = parameters;
  empty.hidden = parameters.has(form.mode.value);
  flag(form);
  fill(results);
  if (!empty.hidden) return task.cancel();
  task.run({
    label: "Scoring. The first question trains the model, which takes a minute or two.",
    worker: "recommend",
    ask: (signal) => post("recommend", parameters, signal),
    show(answer) {
      asked = parameters;
      showAnswer(answer, parameters);
    },
    failed(error) {
      flag(form, error);
      asked = null;
    },
  });
}

function showAnswer({ system, candidates, notes, svg }, parameters) {
  const remarks = make(
    "ul",
    { className: "notes" },
    notes.map((note) => make("li", {}, sentence(note))),
  );
  if (!candidates.length)
    return fill(results, make("div", { className: "empty" }, notes.map(sentence).join(" ")));
  const best = Math.max(...candidates.map(({ score }) => score));
  const pairs = candidates.map((candidate) => linkedPair(candidate, best));
  const pick = (candidate) => {
    picked = picked === candidate.formula ? null : candidate.formula;
    record("recommend", [...parameters, ...(picked ? [["open", picked]] : [])]);
    showPicked();
  };
  for (const { candidate, line, mark } of pairs) {
    line.onclick = ({ target }) =>
      !target.closest("a") && getSelection().isCollapsed && pick(candidate);
    mark.onclick = () => {
      pick(candidate);
      line.scrollIntoView({ block: "nearest" });
    };
  }
  showPicked = () => {
    for (const { candidate, line, mark } of pairs) {
      const chosen = candidate.formula === picked;
      line.querySelector(".opener").ariaExpanded = chosen;
      line.querySelector("dl").hidden = !chosen;
      mark.classList.toggle("picked", chosen);
    }
  };
  const name = system.flatMap((part, place) => [place > 0 && "–", formula(part)]);
  // The best come last, and so lie on top.
  const marks = pairs
    .filter(({ candidate }) => candidate.place)
    .map(({ mark }) => mark)
    .reverse();
  const figure =
    svg &&
    make(
      "figure",
      {},
      figureImage(svg, `The scores of all candidates in ${system.join("–")}`),
      marks,
    );
  const buttons = Object.entries({ csv: "Download CSV", xlsx: "Download Excel" }).map(
    ([format, text]) =>
      make(
        "button",
        { onclick: () => save(system, [...parameters, ["format", format]], format) },
        text,
      ),
  );
  fill(
    results,
    make(
      "div",
      { className: "beside" },
      figure,
      remarks,
      make("div", { className: "actions" }, buttons),
    ),
    table(
      ["Best in ", name],
      HEADINGS,
      pairs.map(({ line }) => line),
    ),
  );
  results.classList.toggle("with-figure", Boolean(svg));
  showPicked();
}

/** Make a candidate's row and its mark on the figure, which light up together. */
function linkedPair(candidate, best) {
  const meter = make("span", { className: "meter" });
  meter.style.setProperty("--share", candidate.score / best || 0);
  const opener = make("button", { className: "opener" }, formula(candidate.formula));
  const line = row(HEADINGS, [
    candidate.rank,
    [opener, analoguesOf(candidate), factsOf(candidate)],
    [decimal(candidate.score), meter],
    status(candidate.status),
  ]);
  line.className = "opens";
  const label = make("span", { className: "label" }, formula(candidate.formula));
  const mark = make("span", { className: "mark", "aria-hidden": true }, label);
  if (candidate.place)
    [mark.style.left, mark.style.top] = candidate.place.map((share) => `${100 * share}%`);
  const light = (on) => () => [line, mark].forEach((node) => node.classList.toggle("lit", on));
  line.onpointerenter = mark.onpointerenter = opener.onfocus = light(true);
  line.onpointerleave = mark.onpointerleave = opener.onblur = light(false);
  return { candidate, line, mark };
}

function analoguesOf({ analogues }) {
  const items = analogues
    .split("; ")
    .filter(Boolean)
    .map((text) => {
      const [, known = text, swaps = ""] = text.match(/^(.*) \(([^()]*)\)$/) ?? [];
      return make("span", {}, searchLink(known), ` ${swaps} `);
    });
  return make("p", { className: "analogues" }, items.length ? items : "No known analogue");
}

function factsOf({
  formula: text,
  nearest,
  nearest_distance: distance,
  e_above_hull: energy,
  shares,
  status: word,
}) {
  const mix =
    shares &&
    Object.entries(shares)
      .filter(([, share]) => share > 1e-9)
      .map(([part, share]) => make("span", {}, formula(part), quiet(` ${percent(share)} `)));
  const facts = [
    ["Moles", mix],
    ["Nearest known", make("span", {}, searchLink(nearest), quiet(` at ${decimal(distance)}`))],
    ["Above hull", energy !== null && `${decimal(energy)} eV/atom`],
    [
      "Search for",
      [searchLink(text), " ", about.bundled && word === "computed" && projectLink(text)],
    ],
  ];
  return make(
    "dl",
    {},
    facts
      .filter(([, value]) => value)
      .map(([name, value]) =>
        make("div", {}, make("dt", {}, name), make("dd", { className: "links" }, value)),
      ),
  );
}

function save(system, parameters, format) {
  saving.run({
    label: "Writing the file",
    worker: "recommend",
    ask: (signal) => download(`${system.join("-")}.${format}`, "recommend", parameters, signal),
  });
}

form.onchange = showMode;
form.onsubmit = () => {
  picked = null;
  record("recommend", read(form));
  recommend();
};
form.top.max = about.limits.top;
fill(
  root.querySelector(".examples"),
  EXAMPLES.map(([name, values]) =>
    make(
      "a",
      {
        href: addressOf(
          "recommend",
          values.map((value) => [name, value]),
        ),
      },
      formula(values.join("–").replaceAll(" ", "–")),
    ),
  ),
);
