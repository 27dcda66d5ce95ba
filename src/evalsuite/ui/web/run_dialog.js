// Choosing what to run, with its estimate.
import { allSent, isSending } from "./draft.js";
import { afterPause, button, el, fill, folded, form, openDialog, quiet, say, submit, ticked, visit } from "./kit.js";
import { attempt, problemsView } from "./problems.js";
import { ask, pulse } from "./server.js";
import { openKeys } from "./trying.js";

const listed = (text) =>
  text
    .split(/[;；\n]/)
    .map((word) => word.trim())
    .filter(Boolean);

function scopes(lastRun, preset) {
  const typed = (label, attributes) => el("input", { "aria-label": label, ...attributes });
  const ids = typed(say("run.ids"), { value: preset.only?.join("; "), placeholder: say("run.list-hint") });
  const tags = typed(say("run.tags"), { placeholder: say("run.list-hint") });
  const limit = typed(say("run.first"), { type: "number", min: 1, value: 5 });
  const failed = preset.failed ?? (lastRun && lastRun.counts.failed + lastRun.counts.errored > 0 && lastRun.folder);
  const only = () => (ids.value === ids.defaultValue && preset.only) || listed(ids.value);
  return [
    { label: say("run.all"), isChosen: true, flags: () => ({}) },
    failed && { label: say("run.failed"), isChosen: preset.failed, flags: () => ({ failed }) },
    { label: say("run.first"), control: limit, flags: () => ({ limit: Math.max(1, Math.floor(limit.value)) }) },
    { label: say("run.tags"), control: tags, flags: () => ({ tags: listed(tags.value) }) },
    { label: say("run.ids"), control: ids, isChosen: preset.only, flags: () => ({ only: only() }) },
  ].filter(Boolean);
}

/** With `resume` or `rescore` in the preset, there is nothing left to choose. */
export async function openRunDialog(suite, preset = {}, title = say("run.title"), help = "") {
  const isFixed = Boolean(preset.resume || preset.rescore);
  const choices = isFixed ? [] : scopes((await ask("list_runs", { suite: suite.file }))[0], preset);
  const rows = choices.map((choice) => {
    choice.radio = el("input", {
      type: "radio",
      name: "scope",
      checked: choice === choices.findLast((one) => one.isChosen),
    });
    choice.control?.addEventListener("input", () => Object.assign(choice.radio, { checked: true }));
    return el("div", { class: "tools" }, ticked(choice.radio, choice.label), choice.control);
  });
  const [real, baseline] = [0, 1].map(() => el("input", { type: "checkbox" }));
  const more = folded(say("form.more"), ticked(real, say("run.no-mocks")), ticked(baseline, say("run.as-baseline")));
  const estimate = el("div", { class: "estimate", "aria-live": "polite" });
  const start = submit(say(suite.unsaved.length || isSending() ? "run.save-and-start" : "run.start"));
  const flags = () =>
    isFixed
      ? preset
      : {
          ...choices.find((one) => one.radio.checked).flags(),
          no_mocks: real.checked,
          save_baseline: baseline.checked,
        };
  let estimates = 0;

  function wait() {
    estimates += 1;
    start.disabled = true;
    fill(estimate, quiet(say("run.estimating")));
  }

  async function showEstimate() {
    wait();
    const number = estimates;
    const isBlank = Object.values(flags()).some((value) => Array.isArray(value) && !value.length);
    if (isBlank) return fill(estimate, quiet(say("run.name-some")));
    if (flags().save_baseline) await suite.ensure("/baseline/file", "baseline.json");
    await allSent();
    const found = await ask("estimate_run", { suite: suite.file, flags: flags() }).catch((error) => error);
    if (number !== estimates) return;
    const [head, ...rest] = found.lines ?? [];
    const lacks = (...codes) => found.problems.some((problem) => codes.includes(problem.code));
    fill(
      estimate,
      head && [el("b", {}, head), rest.map((line) => quiet(line))],
      problemsView(found.problems, suite.goTo),
      lacks("no-key", "unset-variable") && button(say("keys.title"), () => openKeys(suite)),
    );
    start.disabled = !head;
    if (head && !dialog.querySelector("input:focus:not([type=radio], [type=checkbox])")) start.focus();
  }

  async function begin() {
    await suite.save();
    await ask("start_run", { suite: suite.file, flags: flags() });
    await pulse.beat();
    dialog.close();
    visit(suite.link("runs"));
  }

  const content = [help && quiet(help), rows, !isFixed && more, estimate, start];
  const dialog = openDialog(
    title,
    form(() => attempt(start, estimate, begin, suite.goTo), content),
  );
  const soon = afterPause(300, showEstimate);
  dialog.addEventListener("input", () => [wait(), soon()]);
  suite.addEventListener("key", () => dialog.open && showEstimate(), { signal: suite.signal });
  showEstimate();
}
