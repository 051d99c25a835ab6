// Links to the databases that compounds come from, and to a search.

import { addressOf } from "./address.js";
import { make } from "./dom.js";
import { formula } from "./notation.js";

const outside = (href, text) => make("a", { href, target: "_blank", rel: "noreferrer" }, text);

export function entryLink(source, id) {
  const inCod = source === "COD" && /^\d{7}$/.test(id);
  if (inCod) return outside(`https://www.crystallography.net/cod/${id}.html`, `COD ${id}`);
  return id && make("span", {}, id);
}

export function projectLink(text) {
  const address = `https://next-gen.materialsproject.org/materials?formula=${encodeURIComponent(text)}`;
  return outside(address, "Materials Project");
}

export const searchLink = (text) =>
  make("a", { href: addressOf("search", { q: text }) }, formula(text));
