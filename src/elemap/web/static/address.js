// Keeps each view's settings in the address, so that it can be shared and the back button works.

let editing = false;

export const addressOf = (view, parameters) =>
  `/${view}?${new URLSearchParams(parameters)}`.replace(/\?$/, "");

/** Make the view's tab lead to these settings. */
export function aimTab(view, parameters) {
  document.querySelector(`nav [data-view=${view}]`).href = addressOf(view, parameters);
}

/** Record a view's settings. A run of keystrokes or slider moves, each `partial`, is one step back. */
export function record(view, parameters, partial = false) {
  const address = addressOf(view, parameters);
  aimTab(view, parameters);
  if (document.getElementById(view).hidden) return;
  if (address !== location.pathname + location.search) {
    history[editing ? "replaceState" : "pushState"](null, "", address);
    editing = true;
  }
  editing &&= partial;
}

export function endEdit() {
  editing = false;
}

const defaultOf = (input) => input.querySelector("[selected]")?.value ?? input.defaultValue;

const settingsOf = (form) =>
  [...form.querySelectorAll("[name]")].filter((input) => input.type !== "radio");

/** Return the form's values that differ from their defaults. */
export function read(form) {
  const parameters = new URLSearchParams();
  for (const input of settingsOf(form).filter((input) => input.matches(":enabled"))) {
    const value = input.type === "checkbox" ? input.checked && "true" : input.value;
    if (value && value.trim() && value !== defaultOf(input)) parameters.append(input.name, value);
  }
  return parameters;
}

export function write(form, parameters) {
  const used = {};
  for (const input of settingsOf(form)) {
    used[input.name] = (used[input.name] ?? -1) + 1;
    const value = parameters.getAll(input.name)[used[input.name]];
    if (input.type === "checkbox") input.checked = value === "true";
    else input.value = value ?? defaultOf(input);
  }
}
