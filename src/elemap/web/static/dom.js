// Builds elements. Text reaches the document only as text nodes, never as markup.

/** Make an element. A property with a hyphen is an attribute, and a false child is left out. */
export function make(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) node.setAttribute(name, value);
    else node[name] = value;
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

/** Make a table that scrolls sideways if it must. A heading is its text and its cells' class. */
export function table(caption, headings, rows) {
  const cells = headings.map(([text, className = ""]) =>
    make("th", { scope: "col", className }, text),
  );
  const parts = [make("caption", {}, caption), make("thead", {}, make("tr", {}, cells))];
  return make("div", { className: "scroll" }, make("table", {}, parts, make("tbody", {}, rows)));
}

export function row(headings, contents) {
  const cell = (content, place) => make("td", { className: headings[place][1] ?? "" }, content);
  return make("tr", {}, contents.map(cell));
}

export const quiet = (...children) => make("span", { className: "quiet" }, ...children);

export function figureImage(svg, alt) {
  return make("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt });
}
