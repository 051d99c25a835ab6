// Map: the database's map, with a formula marked and a table's samples placed on it.

import { read, record, write } from "../address.js";
import { about, post } from "../api.js";
import { fill, make, quiet } from "../dom.js";
import { searchLink } from "../links.js";
import { counted, decimal, formula, sentence } from "../notation.js";
import { flag, Task } from "../task.js";
import { mountUpload, upload, withUpload } from "../upload.js";

const LISTED_FAULTS = 100;
const root = document.getElementById("map");
const [form, marked, placed] = ["form", "#marked", "#placed"].map((part) =>
  root.querySelector(part),
);
const [laying, marking, placing] = [...root.querySelectorAll(".state")].map(
  (state) => new Task(state),
);
const frame = make("iframe", { title: "The map", sandbox: "allow-scripts allow-downloads" });
const points = { marked: [], placed: [] };
let placedVersion = null;

export function show(parameters) {
  write(form, parameters);
  mountUpload(root, about.limits.map_samples, place);
  if (frame.isConnected) return markAndPlace();
  laying.run({
    label: "Laying out the database. The server does this once.",
    worker: "map",
    ask: (signal) => post("map", {}, signal),
    show() {
      root.append(Object.assign(frame, { src: "/map/page" }));
      markAndPlace();
    },
  });
}

function markAndPlace() {
  mark();
  if (placedVersion !== upload.version) place();
}

function draw(change) {
  Object.assign(points, change);
  // The sandboxed frame has no origin to name.
  frame.contentWindow?.postMessage({ samples: [...points.marked, ...points.placed] }, "*");
}

function mark() {
  const parameters = read(form);
  flag(form);
  fill(marked);
  draw({ marked: [] });
  if (!parameters.has("q") || !frame.isConnected) return marking.cancel();
  marking.run({
    label: "Marking",
    ask: (signal) => post("map", parameters, signal),
    failed: (error) => flag(form, error),
    show({ reading, point }) {
      draw({ marked: [{ ...point, star: true }] });
      fill(
        marked,
        make("span", { className: "star", "aria-hidden": true }, "★ "),
        make("strong", {}, formula(point.formula)),
        quiet(" is closest to "),
        searchLink(point.nearest),
        quiet(` of those on the map, at ${decimal(point.nearest_distance)}.`),
        reading.notes.map((note) => make("span", { className: "note" }, ` ${sentence(note)}.`)),
      );
    },
  });
}

function place() {
  fill(placed);
  draw({ placed: [] });
  if (!upload.file || !frame.isConnected) return placing.cancel();
  placedVersion = upload.version;
  placing.run({
    label: "Placing your samples",
    worker: "uploads",
    ask: (signal) => withUpload({}, (all, file) => post("map/samples", all, signal, file)),
    show({ points: found, left_out: faults }) {
      draw({ placed: found });
      const reasons = faults
        .slice(0, LISTED_FAULTS)
        .map((fault) => make("li", {}, sentence(fault)));
      const title = make("summary", {}, `${counted(faults.length, "row")} could not be read`);
      fill(
        placed,
        make("p", {}, `${counted(found.length, "sample")} placed.`),
        faults.length > 0 &&
          make("details", {}, title, make("ul", { className: "notes" }, reasons)),
      );
    },
  });
}

addEventListener("message", ({ source, data }) => {
  if (source === frame.contentWindow && data?.ready) draw();
});
form.onsubmit = () => {
  record("map", read(form));
  mark();
};
