// Unpacks the page's data, and turns it into elements and CSV.

const count = (number) => number.toLocaleString("en");

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function decode(text, Type) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = characters.charCodeAt(place);
  return new Type(bytes.buffer);
}

async function readData(text) {
  const packed = new Blob([decode(text, Uint8Array)]).stream();
  const data = await new Response(packed.pipeThrough(new DecompressionStream("gzip"))).json();
  for (const key of ["x", "y"]) data[key] = decode(data[key], Float32Array);
  for (const key of ["roles", "sizes", "elements"]) data[key] = decode(data[key], Uint8Array);
  return { ...data, fractions: decode(data.fractions, Uint16Array) };
}

function subscripted(formula) {
  // A conversion, as from mass, leaves amounts with more figures than anyone reads.
  const rounded = formula.replace(/\d+\.\d{7,}/g, (amount) => +Number(amount).toPrecision(4));
  // The point of a final .5H2O is no decimal point.
  const parts = rounded.split(/(?<=[A-Za-z)\]])(\d+(?:\/\d+|\.(?![\d.]+H2O$)\d+)?)/);
  return parts.map((part, place) => (place % 2 ? make("sub", {}, part) : part));
}

function csvField(text) {
  // A spreadsheet runs a cell that starts like this, unless it is a number.
  const harmless = /^ *[-+]?([\d.,]+(e[-+]?\d+)?%?)? *$/i.test(text);
  const risky = /^(\s*[-+=@]|[\t\r])/.test(text) && !harmless;
  const safe = risky ? `'${text}` : text;
  return /[,;\t"\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}
