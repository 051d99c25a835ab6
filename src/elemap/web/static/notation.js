// How formulas, numbers and space groups are written.

import { make } from "./dom.js";

const UNBROKEN = 18; // Characters.

export function formula(text) {
  // A conversion, as from mass, leaves amounts with more figures than anyone reads.
  const rounded = text.replace(/\d+\.\d{7,}/g, (amount) => +Number(amount).toPrecision(4));
  const parts = rounded.split(/(?<=[A-Za-z)\]])(\d+(?:[./]\d+)?(?:e[-+]\d+)?)/);
  // A long one may break after an amount, and never inside an amount or a symbol.
  const gap = () => text.length > UNBROKEN && make("wbr");
  const nodes = parts.map((part, place) => (place % 2 ? [make("sub", {}, part), gap()] : part));
  return make("span", { className: "formula" }, nodes);
}

export const count = (number) => number.toLocaleString("en");

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** Three decimals, but never 0.000 for what is not 0. */
export function decimal(number) {
  if (number === null) return "";
  return number > 0 && number < 0.0005 ? "<0.001" : number.toFixed(3);
}

export const percent = (fraction) => `${Number((100 * fraction).toPrecision(3))}%`;

export const sentence = (text) => text.replace(/^[a-z](?=[a-z]+ )/, (first) => first.toUpperCase());

const MEANINGS = {
  experimental: "Reported from an experiment",
  computed: "Listed by a calculation database: it may or may not have been made",
  unlisted: "Not in this database, which does not prove it unknown",
};

export function status(word) {
  return make("span", { className: `status ${word}`, title: MEANINGS[word] }, word);
}

/** Set a symbol such as `P 21/c` or `F d -3 m` with its subscripts and bars. */
export function spaceGroup(symbol) {
  return symbol.split(" ").flatMap((part) => {
    const [, bar, axis, screw, rest] = part.match(/^(-?)(\d?)(\d?)(.*)/);
    const turn = bar
      ? make("span", { className: "bar-over", "aria-label": `minus ${axis}` }, axis)
      : axis;
    return [turn, screw && make("sub", {}, screw), rest && make("i", {}, rest)];
  });
}
