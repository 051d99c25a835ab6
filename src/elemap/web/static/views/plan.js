// The transport plan that explains a distance, as a table and as a figure.

import { get, post } from "../api.js";
import { figureImage, fill, make, row, table } from "../dom.js";
import { decimal, percent } from "../notation.js";
import { Task } from "../task.js";

const HEADINGS = [["Move"], ["Atoms", "number"], ["Steps", "number"], ["Distance", "number"]];

// One plan is open at a time, and opening another drops its requests.
const [moves, figure] = [make("div"), make("figure")];
const [solving, drawing] = [new Task(moves), new Task(figure)];

export function planOf(a, b, facts) {
  solving.run({
    label: "Solving",
    ask: (signal) => get("explain", { a, b }, signal),
    show: (plan) => fill(moves, movesOf(plan)),
  });
  drawing.run({
    label: "Drawing the plan",
    ask: (signal) => post("explain/figure", { a, b }, signal),
    show: ({ svg }) => fill(figure, figureImage(svg, `The transport plan from ${a} to ${b}`)),
  });
  return make("div", { className: "plan" }, figure, make("div", {}, moves, facts));
}

function movesOf({ distance, moves }) {
  const moving = moves.filter(({ source, target }) => source !== target);
  const staying = moves
    .filter((move) => !moving.includes(move))
    .reduce((sum, { amount }) => sum + amount, 0);
  moving.sort((one, other) => other.amount * other.cost - one.amount * one.cost);
  const lines = [
    ...moving.map(({ source, target, amount, cost }) => [
      `${source} → ${target}`,
      percent(amount),
      cost,
      decimal(amount * cost),
    ]),
    ...(staying ? [["Unchanged", percent(staying), 0, decimal(0)]] : []),
    ["Total", "", "", decimal(distance)],
  ];
  return table(
    "Transport plan",
    HEADINGS,
    lines.map((line) => row(HEADINGS, line)),
  );
}
