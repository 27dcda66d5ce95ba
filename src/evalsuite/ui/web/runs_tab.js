// A run in progress, and the reports of earlier ones.
import { badge, button, el, fill, MARKS, option, primary, quiet, say, visit, when } from "./kit.js";
import { problemsView } from "./problems.js";
import { openPromotion } from "./promotion.js";
import { openRunDialog } from "./run_dialog.js";
import { ask, pulse } from "./server.js";
import { tabOf, within } from "./suite.js";
import { openKeys } from "./trying.js";

export function nameOf(run) {
  const notes = [run.is_rescored && say("runs.regraded"), run.is_partial && say("runs.partial")];
  return [when(run.answered), run.label, ...notes].filter(Boolean).join(" · ");
}

const runTitle = (run) =>
  `${MARKS[run.verdict]} ${run.rate_text} · ${nameOf(run)}${run.saved_baseline ? ` · ${say("runs.baseline")}` : ""}`;

/** The one to open first is what was just made. Of its `targets`, that is one that did not pass. */
function firstToShow(runs) {
  const newest = runs.reduce((one, other) => (other.started > one.started ? other : one), runs[0]);
  return runs.find((one) => one.batch === newest.batch && one.verdict !== "pass") ?? newest;
}

function siblingsView(suite, runs, run) {
  const link = (one) =>
    el(
      "a",
      { href: suite.link("runs", { run: one.folder }), "aria-current": one === run && "true" },
      badge(one.verdict, `${one.label} ${one.rate_text}`),
    );
  return run.label && el("span", { class: "pills" }, runs.filter((one) => one.batch === run.batch).map(link));
}

function progressView(suite, signal) {
  const [bar, figures, latest] = [el("progress", { "aria-label": say("runs.running") }), el("p", {}), el("div", {})];
  const stop = button(say("stop"), () => {
    Object.assign(stop, { disabled: true, textContent: say("runs.stopping") });
    ask("stop_run", { suite: suite.file });
  });

  function draw() {
    const progress = pulse.jobs[suite.file]?.progress;
    if (progress?.total) Object.assign(bar, { max: progress.total, value: progress.done });
    const key = progress?.total ? "runs.progress" : "runs.progress-open";
    fill(figures, progress ? [progress.title && `${progress.title}: `, say(key, progress)] : say("runs.starting"));
    const failures = progress?.latest.map(([id, why]) => el("p", { dir: "auto" }, badge("fail", id), " ", why));
    fill(latest, failures);
  }

  pulse.addEventListener("beat", draw, { signal });
  draw();
  const head = el("div", { class: "head" }, el("h2", {}, say("runs.running")), stop);
  return el("section", {}, head, bar, figures, quiet(say("runs.may-close")), latest);
}

function toolbar(suite, runs, run, before) {
  const picker = (label, options, key) => {
    const change = (event) => visit(suite.link("runs", { run: run.folder, [key]: event.target.value }));
    return el("select", { "aria-label": label, change }, options);
  };
  const options = (some, chosen) => some.map((one) => option(one.folder, runTitle(one), one.folder === chosen));
  const others = runs.filter((one) => one !== run);
  const accept = () =>
    openRunDialog(suite, { rescore: run.batch, save_baseline: true }, say("runs.accept"), say("runs.accept-help"));
  const isWhole = run.state === "finished" && !run.is_partial;
  return el(
    "div",
    { class: "tools" },
    picker(say("runs.which"), options(runs, run.folder), "run"),
    siblingsView(suite, runs, run),
    others.length > 0 &&
      picker(say("runs.compare"), [option("", say("runs.compare")), options(others, before)], "before"),
    run.can_resume &&
      primary(say("runs.resume"), () => openRunDialog(suite, { resume: run.folder }, say("runs.resume"))),
    run.counts.failed + run.counts.errored > 0 &&
      button(say("runs.failed-again"), () => openRunDialog(suite, { failed: run.folder })),
    isWhole && !run.is_log && !run.is_beside_another && !run.saved_baseline && button(say("runs.accept"), accept),
  );
}

async function follow(suite, frame, { action, id, check }) {
  if (action === "promote") {
    const folder = decodeURIComponent(frame.contentWindow.location.pathname).replace(/^\/runs\/|\/report.html$/g, "");
    return openPromotion(suite, folder, id);
  }
  const field = check && within(suite.draft.state.form ?? []).find((one) => one.check === check);
  if (field) return visit(suite.link(tabOf(field.id), { field: field.id }));
  suite.goTo(await ask("locate_sample", { suite: suite.file, id }));
}

function reportView(suite, run, before, signal) {
  const pair = new URLSearchParams({ before, after: run.folder });
  const path = run.folder.split("/").map(encodeURIComponent).join("/");
  const src = before ? `/runs/compare.html?${pair}` : `/runs/${path}/report.html`;
  const frame = el("iframe", { src, title: say("runs.report") });
  const listen = (event) => event.source === frame.contentWindow && follow(suite, frame, event.data);
  addEventListener("message", listen, { signal });
  return frame;
}

export async function runsTab(suite, keys, signal) {
  const stateOf = (job) => `${job?.number} ${job?.is_running}`;
  const job = pulse.jobs[suite.file];
  const state = stateOf(job);
  const redraw = () => stateOf(pulse.jobs[suite.file]) !== state && visit(suite.link("runs"), { replace: true });
  pulse.addEventListener("beat", redraw, { signal });
  if (job?.is_running) return { node: el("div", { class: "column" }, progressView(suite, signal)) };
  const runs = await ask("list_runs", { suite: suite.file });
  const run = runs.find((one) => one.folder === keys.run) ?? firstToShow(runs);
  const lacksKey = job?.problems.some((problem) => problem.code === "no-key");
  const refusal = !keys.run &&
    job?.problems.length > 0 && [
      el("h2", {}, say("runs.did-not-finish")),
      problemsView(job.problems, suite.goTo),
      lacksKey && button(say("keys.title"), () => openKeys(suite)),
    ];
  const first = primary(say("run.title"), () => openRunDialog(suite));
  const content = run
    ? [toolbar(suite, runs, run, keys.before), reportView(suite, run, keys.before, signal)]
    : el("section", { class: "empty" }, el("p", {}, say("runs.none")), first);
  return { node: el("div", { class: "column" }, refusal && el("section", { class: "banner fail" }, refusal), content) };
}
