// The map page. Text from the data reaches the document only as text nodes.

const [MAPPED, PLACED, MARKED] = [0, 1, 2];
const LABEL_ALL_UP_TO = 300; // Points in view.
const LISTED = 8;
const STARS = 8;

const byId = (id) => document.getElementById(id);

const data = await readData(byId("data").textContent);
const { x, y, roles, columns } = data;
const formulas = columns[0].cells;
const rows = Array.from(roles.keys());
const newRows = rows.filter((row) => roles[row] !== MAPPED);
const canvas = byId("map");
const dotSize = Math.min(12, Math.max(1.6, 42 / (rows.length - newRows.length) ** 0.27));
const placedSize = Math.min(10, Math.max(3, 100 / Math.sqrt(newRows.length)));
let selected = [];
let labels = [];
let samples = []; // From the page that frames this one. They count as rows after the map's own.
let plot;

try {
  plot = createScatterplot({
    canvas,
    backgroundColor: "#ffffff",
    lassoColor: "#0072b2",
    actionKeyMap: { lasso: "shift", merge: "cmd", remove: "alt" },
    pointScaleMode: "asinh",
    pointSize: [dotSize, placedSize, 4],
    pointSizeSelected: 1,
    pointOutlineWidth: 0,
    sizeBy: "valueB",
    opacityBy: "valueB",
    colorBy: "valueA",
    opacityInactiveScale: 0.25,
    spatialIndexUseWorker: false,
    syncEvents: true,
  });
} catch (error) {
  byId("message").textContent = "This map needs WebGL, which the browser has turned off or lacks.";
  throw error;
}

// The library sizes its buffer by the window, and cannot draw from the empty one of a hidden frame.
function keepBuffer() {
  if (!innerWidth || !innerHeight) plot.get("renderer").resize(1, 1);
}
keepBuffer();
addEventListener("resize", keepBuffer);

// Where things are on the screen.

const sampleRows = (starred) =>
  samples.flatMap(({ star }, place) => (star === starred ? rows.length + place : []));
const pointOf = (row) => (row < rows.length ? [x[row], y[row]] : samples[row - rows.length].point);
const nameOf = (row) =>
  data.names[row]
    ? [data.names[row]]
    : subscripted(formulas[row] ?? samples[row - rows.length].formula);
let size = [0, 0];

function screenOf(row) {
  const view = plot.get("cameraView");
  const unit = size[1] / 2;
  const [across, along] = pointOf(row);
  return [
    size[0] / 2 + (view[0] * across + view[12]) * unit,
    size[1] / 2 - (view[5] * along + view[13]) * unit,
  ];
}

/** Show these rows, from no closer than `nearest`. */
function frame(shown, nearest = 0) {
  let [left, right, bottom, top] = [1, -1, 1, -1];
  for (const row of shown) {
    [left, right] = [Math.min(left, x[row]), Math.max(right, x[row])];
    [bottom, top] = [Math.min(bottom, y[row]), Math.max(top, y[row])];
  }
  const half = Math.max(top - bottom, ((right - left) * size[1]) / size[0]) / 2;
  const margin = shown.length > LABEL_ALL_UP_TO ? 1.08 : 1.35;
  plot.zoomToLocation(
    [(left + right) / 2, (bottom + top) / 2],
    Math.max(half * margin, nearest) || 1,
  );
}

function move(right, up, closer) {
  const view = plot.get("cameraView");
  const target = [(right - view[12]) / view[0], (up - view[13]) / view[0]];
  plot.zoomToLocation(target, 1 / (view[0] * closer));
}

// Labels and marks, over the points.

/** Choose labels that do not overlap, the most important first. */
function chooseLabels() {
  const inView = plot.get("pointsInView");
  const seen = new Set(
    inView.length <= LABEL_ALL_UP_TO ? inView : inView.filter((row) => roles[row]),
  );
  const named = (list, className) => list.map((row) => [[row], nameOf(row), className]);
  const few = (list) => (list.length <= LABEL_ALL_UP_TO ? list : []);
  const wanted = [
    ...named(
      newRows.filter((row) => roles[row] === MARKED),
      "strong",
    ),
    ...named(few(sampleRows(true)), "strong"),
    ...named(few(sampleRows(false)), ""),
    ...data.links.map(([a, b, distance]) => [
      [a, b],
      [`${Number(distance.toPrecision(4))}`],
      "distance",
    ]),
    ...named(selected.slice(0, selected.length <= 40 ? 40 : 0), "strong"),
    ...named(few([...seen].filter((row) => roles[row] === PLACED)), ""),
    ...data.clusters.slice(0, 150).map(([number, row]) => [[row], [`${number}`], "strong cluster"]),
    ...named(few([...seen].filter((row) => roles[row] === MAPPED)), ""),
  ];
  const nodes = wanted.map(([, content, className]) => make("span", { className }, ...content));
  byId("labels").replaceChildren(...nodes);
  const widths = nodes.map((node) => node.offsetWidth);
  const dotted = [...seen, ...few([...sampleRows(true), ...sampleRows(false)])];
  const dots = dotted.length <= 100 ? dotted.map(screenOf) : [];
  const boxes = [];
  const shown = new Set();
  labels = [];
  wanted.forEach(([anchors, , className], place) => {
    const [node, width] = [nodes[place], widths[place]];
    const [left, top] = middleOf(anchors);
    const key = `${node.textContent} ${left} ${top}`;
    const around = [
      [9, -8],
      [-9 - width, -8],
      [-width / 2, -24],
      [-width / 2, 7],
    ];
    const offsets = /distance|cluster/.test(className) ? [[-width / 2, -9], ...around] : around;
    const offset = offsets.find(([dx, dy]) => {
      const [l, t] = [left + dx, top + dy];
      const inside = l > 0 && t > 0 && l + width < size[0] && t + 16 < size[1];
      const covers = ([px, py]) => px > l && px < l + width && py > t && py < t + 16;
      if (!className && dots.some(covers)) return false;
      return (
        inside &&
        boxes.every(([bl, bt, br]) => l > br + 3 || l + width < bl - 3 || Math.abs(t - bt) > 15)
      );
    });
    if (!offset || shown.has(key)) return node.remove();
    shown.add(key);
    boxes.push([left + offset[0], top + offset[1], left + offset[0] + width]);
    labels.push({ node, anchors, offset });
  });
  drawOverlay();
}

function middleOf(anchors) {
  const [first, last] = [screenOf(anchors[0]), screenOf(anchors.at(-1))];
  return [(first[0] + last[0]) / 2, (first[1] + last[1]) / 2];
}

function drawOverlay() {
  for (const { node, anchors, offset } of labels) {
    const [left, top] = middleOf(anchors);
    node.style.transform = `translate(${left + offset[0]}px, ${top + offset[1]}px)`;
  }
  const pen = byId("overlay").getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, ...size);
  pen.beginPath();
  pen.setLineDash([6, 3]);
  for (const [first, second] of data.links) {
    pen.moveTo(...screenOf(first));
    pen.lineTo(...screenOf(second));
  }
  pen.stroke();
  pen.setLineDash([]);
  const ringed = newRows.length <= 2000 ? newRows.filter((row) => roles[row] === PLACED) : [];
  for (const row of [...ringed, ...(selected.length <= 40 ? selected : [])]) {
    pen.beginPath();
    pen.arc(...screenOf(row), roles[row] === PLACED ? placedSize / 2 + 1 : 7, 0, 2 * Math.PI);
    pen.stroke();
  }
  pen.fillStyle = data.highlight;
  const stars = newRows.slice(-STARS).filter((row) => roles[row] === MARKED);
  for (const row of sampleRows(false)) {
    pen.beginPath();
    pen.arc(...screenOf(row), samples.length > 1000 ? 2.5 : 5, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
  for (const row of [...stars, ...sampleRows(true)]) {
    const [left, top] = screenOf(row);
    pen.beginPath();
    for (let corner = 0; corner <= 10; corner++) {
      const [radius, angle] = [corner % 2 ? 4 : 10, (corner * Math.PI) / 5];
      pen.lineTo(left + radius * Math.sin(angle), top - radius * Math.cos(angle));
    }
    pen.fill();
    pen.stroke();
  }
}

let settling;
function onMove() {
  drawOverlay();
  clearTimeout(settling);
  settling = setTimeout(chooseLabels, 150);
}

function onResize() {
  const { width, height } = canvas.parentElement.getBoundingClientRect();
  if (!width || !height) return; // In a hidden frame.
  const isFirst = !size[0];
  size = [width, height];
  // By itself the library draws no wider than the screen, which cuts off a zoomed-out window.
  plot.get("renderer").resize(width, height);
  plot.get("renderer").refresh();
  plot.redraw();
  if (isFirst) frame(rows);
  Object.assign(byId("overlay"), {
    width: width * devicePixelRatio,
    height: height * devicePixelRatio,
  });
  onMove();
}

// What a row holds.

function describe(row, most = Infinity) {
  const { title } = data.colorings[byId("color").value];
  const isShown = ({ name, cells }) =>
    cells[row] && !(data.results.includes(name) && /^(map_)?([xyz]|axis_\d+)$|^role/.test(name));
  const isKey = ({ name }) => name === title || data.results.includes(name);
  const filled = columns
    .slice(1)
    .filter(isShown)
    .sort((a, b) => isKey(b) - isKey(a));
  const short = (text) => (text.length > 20 * most ? `${text.slice(0, 20 * most)}…` : text);
  const pairs = filled
    .slice(0, most)
    .flatMap(({ name, cells }) => [make("dt", {}, name), make("dd", {}, short(cells[row]))]);
  return [make("strong", {}, ...subscripted(formulas[row])), make("dl", {}, ...pairs)];
}

function showTip(row) {
  const tip = byId("tip");
  tip.replaceChildren(...describe(row, 8));
  tip.hidden = false;
  const [left, top] = screenOf(row);
  const beside = left + 14 + tip.offsetWidth < size[0] ? left + 14 : left - 14 - tip.offsetWidth;
  tip.style.left = `${Math.max(0, beside)}px`;
  tip.style.top = `${Math.max(0, Math.min(top + 10, size[1] - tip.offsetHeight))}px`;
}

// The selection, which a search, the lasso, a click or the legend makes.

function showSelection(chosen, words) {
  selected = chosen;
  byId("count").textContent = words ? `${count(chosen.length)} ${words}` : "";
  byId("download").disabled = byId("clear").disabled = !chosen.length;
  const visit = (row) => () => {
    byId("details").replaceChildren(...describe(row));
    frame([row], rows.length > LABEL_ALL_UP_TO ? 4 / Math.sqrt(rows.length) : 0.5);
  };
  const items = chosen
    .slice(0, LISTED)
    .map((row) => make("li", {}, make("button", { onclick: visit(row) }, ...nameOf(row))));
  byId("found").replaceChildren(...items);
  byId("details").replaceChildren(...(chosen.length === 1 ? describe(chosen[0]) : []));
  onMove();
}

function select(chosen, words) {
  if (chosen.length) plot.select([...chosen], { preventEvent: true });
  else plot.deselect({ preventEvent: true });
  showSelection(chosen, words);
}

function download() {
  const line = (cell) => `${columns.map((column) => csvField(cell(column))).join(",")}\n`;
  const lines = [...selected].sort((a, b) => a - b).map((row) => line(({ cells }) => cells[row]));
  const file = new Blob([line(({ name }) => name), lines.join("")], { type: "text/csv" });
  const link = make("a", { href: URL.createObjectURL(file), download: "selection.csv" });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// Colours.

async function paint() {
  const { title, codes, colors, column, keys = [], ticks } = data.colorings[byId("color").value];
  const own = codes ? decode(codes, Uint16Array) : new Uint16Array(rows.length).fill(1);
  const palette = [data.noValue, ...colors, data.highlight];
  // New points stand out in one colour, unless a column was asked for.
  const valueA = column ? own : own.map((code, row) => (roles[row] ? palette.length - 1 : code));
  const backdrop = rows.length > 500 && newRows.length && !column;
  const opacity = Math.min(backdrop ? 0.35 : 0.9, codes ? 1 : 60 / Math.sqrt(rows.length));
  plot.set({
    pointColor: palette,
    pointColorActive: palette,
    pointColorHover: palette,
    opacity: [opacity, 1, 1],
  });
  const options = { zDataType: "categorical", wDataType: "categorical" };
  const spatialIndex = plot.get("isPointsDrawn") ? plot.get("spatialIndex") : undefined;
  await plot.draw({ x, y, valueA, valueB: roles }, { ...options, spatialIndex });
  if (selected.length) plot.select([...selected], { preventEvent: true });

  const scale = [];
  if (ticks) {
    scale.push(
      make("div", { className: "ramp" }),
      make("div", { className: "ticks quiet" }, ...ticks.map((tick) => make("span", {}, tick))),
    );
    scale[0].style.background = `linear-gradient(to right, ${colors})`;
  }
  const buttons = keys.map(([code, name]) => {
    const swatch = make("i", {});
    swatch.style.background = palette[code];
    const onclick = () =>
      select(
        rows.filter((row) => own[row] === code),
        `in ${title}: ${name}`,
      );
    return make(
      "button",
      { onclick, title: "Select these" },
      swatch,
      ...(column ? [name] : subscripted(name)),
    );
  });
  byId("legend").replaceChildren(...scale, ...buttons);
}

// Wiring.

const search = makeSearch(data);
let typing;
function runSearch() {
  clearTimeout(typing);
  const query = byId("search").value.trim();
  select(...(query ? search(query) : [[]]));
}
byId("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(runSearch, 200);
};
byId("search").onkeydown = ({ key }) => {
  if (key !== "Enter") return;
  runSearch();
  byId("found").querySelector("button")?.click();
};
byId("clear").onclick = () => {
  byId("search").value = "";
  select([]);
};
byId("download").onclick = download;
byId("lasso").onclick = ({ target }) => {
  const on = target.getAttribute("aria-pressed") !== "true";
  target.setAttribute("aria-pressed", on);
  plot.set({ mouseMode: on ? "lasso" : "panZoom" });
};
byId("in").onclick = () => move(0, 0, 1.6);
byId("out").onclick = () => move(0, 0, 1 / 1.6);
byId("reset").onclick = () => frame(rows);
canvas.onkeydown = (event) => {
  const steps = {
    ArrowLeft: [-0.2, 0, 1],
    ArrowRight: [0.2, 0, 1],
    ArrowUp: [0, 0.2, 1],
    ArrowDown: [0, -0.2, 1],
    "+": [0, 0, 1.6],
    "=": [0, 0, 1.6],
    "-": [0, 0, 1 / 1.6],
  };
  if (!steps[event.key] || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  move(...steps[event.key]);
};
byId("color").append(...data.colorings.map(({ title }, value) => make("option", { value }, title)));
byId("color").value = data.color;
byId("color").onchange = paint;

plot.subscribe("pointOver", showTip);
plot.subscribe("pointOut", () => (byId("tip").hidden = true));
plot.subscribe("select", ({ points }) => showSelection([...points], "selected"));
plot.subscribe("deselect", () => showSelection([]));
plot.subscribe("view", onMove);

await paint();
onResize();
new ResizeObserver(onResize).observe(canvas.parentElement);
byId("message").hidden = true;

addEventListener("message", ({ source, data: message }) => {
  if (source !== parent || !Array.isArray(message?.samples)) return;
  samples = message.samples.map((sample) => ({
    formula: String(sample.formula),
    star: Boolean(sample.star ?? message.samples.length <= STARS),
    point: [sample.x, sample.y].map(
      (value, axis) => (value - data.center[axis]) * data.scale[axis],
    ),
  }));
  chooseLabels();
});
if (parent !== window) parent.postMessage({ ready: true }, "*");
