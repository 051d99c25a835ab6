// Finds rows by formula, by elements or by text. It only ranks rows that elemap has already read.

/** Return the amounts of a plain formula by atomic number, or null if it is anything else. */
function amountsIn(text, symbols) {
  const groups = [new Map()];
  let length = 0;
  for (const [all, token, count] of text.matchAll(/([A-Z][a-z]?|[()[\]])(\d*\.?\d+)?/gy)) {
    length += all.length;
    if ("([".includes(token)) {
      groups.push(new Map());
      continue;
    }
    const part = ")]".includes(token) ? groups.pop() : new Map([[symbols.indexOf(token), 1]]);
    const sum = groups.at(-1);
    if (!sum || part.has(-1)) return null;
    for (const [element, amount] of part) {
      sum.set(element, (sum.get(element) ?? 0) + amount * Number(count ?? 1));
    }
  }
  return length === text.length && groups.length === 1 ? groups[0] : null;
}

/** Return a function from a query to its rows, best first, and to words for what they share. */
function makeSearch({ symbols, sizes, elements, fractions, columns, results }) {
  const starts = new Uint32Array(sizes.length + 1);
  sizes.forEach((size, row) => (starts[row + 1] = starts[row] + size));
  const rows = Array.from(sizes.keys());
  const formulas = columns[0].cells;
  const texts = columns.filter(({ name }) => !results.includes(name));

  function holding(wanted) {
    const isWanted = symbols.map((_, element) => wanted.has(element));
    return rows.filter((row) => {
      let held = 0;
      for (let item = starts[row]; item < starts[row + 1]; item++) held += isWanted[elements[item]];
      return held === wanted.size;
    });
  }

  function byProportions(amounts) {
    const total = [...amounts.values()].reduce((sum, amount) => sum + amount);
    const gap = (row) => {
      let sum = 0;
      for (let item = starts[row]; item < starts[row + 1]; item++) {
        sum += Math.abs(fractions[item] / 65535 - amounts.get(elements[item]) / total);
      }
      return sum;
    };
    const found = holding(amounts).filter((row) => sizes[row] === amounts.size);
    return found
      .map((row) => [gap(row), row])
      .sort((a, b) => a[0] - b[0])
      .map(([, row]) => row);
  }

  return (typed) => {
    const query = typed.replace(/[₀-₉]/g, (digit) => digit.normalize("NFKC"));
    const words = query.split(/[\s,–-]+/).filter(Boolean);
    if (words.length && words.every((word) => symbols.includes(word))) {
      const found = holding(new Set(words.map((word) => symbols.indexOf(word))));
      return [found.sort((a, b) => sizes[a] - sizes[b]), `with ${words.join(", ")}`];
    }
    const amounts = amountsIn(query.replace(/\s/g, ""), symbols);
    const alike = amounts?.size ? byProportions(amounts) : [];
    if (alike.length) return [alike, "of these elements, closest proportions first"];
    const lower = query.toLowerCase();
    const has = (row) => texts.some(({ cells }) => cells[row].toLowerCase().includes(lower));
    const inexact = (row) => formulas[row].toLowerCase() !== lower;
    return [rows.filter(has).sort((a, b) => inexact(a) - inexact(b)), "with this text"];
  };
}
