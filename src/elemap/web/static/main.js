// Shows the view that the address names.

import { aimTab, endEdit } from "./address.js";
import { about } from "./api.js";
import { count } from "./notation.js";
import * as map from "./views/map.js";
import * as match from "./views/match.js";
import * as recommend from "./views/recommend.js";
import * as search from "./views/search.js";

const views = { search, match, recommend, map };

function route() {
  const name = location.pathname.slice(1) || "search";
  const parameters = new URLSearchParams(location.search);
  for (const tab of document.querySelectorAll("nav a")) {
    const current = tab.dataset.view === name;
    document.getElementById(tab.dataset.view).hidden = !current;
    tab.ariaCurrent = current ? "page" : null;
    if (current) document.title = `${tab.textContent} · elemap`;
  }
  document.body.dataset.view = name;
  endEdit();
  aimTab(name, parameters);
  views[name].show(parameters);
  return document.getElementById(name);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (
    !link ||
    modified ||
    link.origin !== location.origin ||
    !Object.hasOwn(views, link.pathname.slice(1))
  )
    return;
  event.preventDefault();
  if (link.href !== location.href) history.pushState(null, "", link.href);
  route().querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
});
document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("focusout", endEdit);
addEventListener("popstate", route);

const counts = `${count(about.experimental)} experimental, ${count(about.computed)} computed`;
document.getElementById("database").textContent =
  `${about.bundled ? "Bundled database" : about.database}: ${counts}`;
document.getElementById("credit").hidden = !about.bundled;
route().querySelector("#q")?.focus();
