// One request at a time for a part of the page, with its loading and error states.

import { get } from "./api.js";
import { fill, make, quiet } from "./dom.js";
import { count, sentence } from "./notation.js";

const PATIENCE = 300; // Milliseconds before a request is said to be loading.

export function problem(error, retry) {
  const again =
    error.passing && retry && make("button", { className: "plain", onclick: retry }, "Try again");
  return make("p", { className: "problem" }, sentence(error.message), " ", again);
}

/** Flag the inputs of `form` that an error names, and no others. */
export function flag(form, error) {
  for (const input of form.querySelectorAll("[name]"))
    input.ariaInvalid = input.name === error?.field ? "true" : null;
}

export class Task {
  #controller = new AbortController();

  /** `state` shows progress and errors. `results` is marked as out of date meanwhile. */
  constructor(state, results) {
    Object.assign(this, { state, results });
  }

  /** Drop the request under way, so that its answer is never shown. */
  cancel() {
    this.#controller.abort();
    fill(this.state);
    if (this.results) this.results.ariaBusy = null;
  }

  /**
   * Replace any earlier request by `ask(signal)`, and hand its answer to `show`. `failed` returns
   * true if it has shown the error itself. `worker` names the one whose progress applies.
   */
  async run(plan) {
    const { label, worker, ask, show, failed } = plan;
    this.cancel();
    const controller = (this.#controller = new AbortController());
    this.#showProgress(label, worker, controller.signal);
    const outcome = await ask(controller.signal).then(
      (answer) => ({ answer }),
      (error) => ({ error }),
    );
    if (controller.signal.aborted) return;
    this.cancel();
    if (!outcome.error) show?.(outcome.answer);
    else if (!failed?.(outcome.error))
      fill(
        this.state,
        problem(outcome.error, () => this.run(plan)),
      );
  }

  async #showProgress(label, worker, signal) {
    const pause = () => new Promise((resume) => setTimeout(resume, PATIENCE));
    await pause();
    if (signal.aborted) return;
    const [bar, detail] = [make("progress", { "aria-label": label }), quiet()];
    detail.ariaHidden = "true"; // Read aloud at each change, it would drown out the page.
    fill(this.state, make("p", { className: "loading" }, bar, label, detail));
    if (this.results) this.results.ariaBusy = "true";
    while (worker && !signal.aborted) {
      const { stage, done, total, requests } =
        (await get("progress", {}, signal).catch(() => ({})))[worker] ?? {};
      if (total) bar.value = done / total;
      else bar.removeAttribute("value");
      const step = total ? `${stage}, ${count(done)} of ${count(total)}` : stage;
      fill(detail, step, requests > 1 && ` · ${requests} requests in the queue`);
      await pause();
    }
  }
}
