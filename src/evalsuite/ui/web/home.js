// The folder's suites.
import { badge, el, linkTo, primary, quiet, say, when } from "./kit.js";
import { openNewSuite } from "./new_suite.js";
import { ask, pulse } from "./server.js";

/** Only runs whose figures can be compared. */
function trendView(runs) {
  const points = runs
    .filter((run) => run.is_comparable && run.rate != null)
    .slice(0, 20)
    .reverse();
  const bars = points.map((run) => {
    const bar = el("span", { class: run.verdict, title: `${when(run.started)} · ${run.rate_text}` });
    bar.style.height = `${Math.max(6, run.rate * 100)}%`;
    return bar;
  });
  const label = say("home.trend", { rates: points.map((run) => run.rate_text).join(", ") });
  return points.length > 1 && el("div", { class: "trend", role: "img", "aria-label": label }, bars);
}

function verdictView(run, { runs, was_edited_since: wasEdited }) {
  const figures = [badge(run.verdict, run.headline), el("b", { class: "figure" }, run.rate_text), run.label];
  const age = quiet(when(run.answered), wasEdited && ` · ${say("home.edited")}`);
  const trend = trendView(runs.filter((one) => one.label === run.label));
  return el("div", { class: "last" }, el("div", {}, el("p", { class: "tools" }, figures), age), trend);
}

function lastRun(suite) {
  if (pulse.jobs[suite.file]?.is_running) return el("p", { class: "last" }, badge("skipped", say("runs.running")));
  const latest = suite.runs.filter((run) => run.is_latest);
  const absence = el("div", { class: "last" }, quiet(say(suite.runs.length ? "home.only-partial" : "runs.none")));
  return latest.length ? latest.map((run) => verdictView(run, suite)) : absence;
}

function card(suite) {
  const link = linkTo({ suite: suite.file, tab: suite.runs.length ? "runs" : "samples" });
  return el(
    "section",
    { class: "suite-card" },
    el("h2", { dir: "auto" }, el("a", { href: link }, suite.name)),
    quiet(
      suite.file,
      pulse.unsaved.some((file) => [suite.file, ...suite.sample_files].includes(file)) && ` · ${say("home.unsaved")}`,
    ),
    suite.description && el("p", { dir: "auto" }, suite.description),
    lastRun(suite),
  );
}

export async function homePage() {
  const { folder, suites } = await ask("list_suites");
  const make = primary(`+ ${say("new.title")}`, () => openNewSuite(suites));
  const welcome = el(
    "section",
    { class: "empty" },
    el("h2", {}, say("home.welcome")),
    el("p", {}, say("home.none")),
    make,
  );
  return el(
    "div",
    { class: "page" },
    el("div", { class: "head" }, el("h1", { dir: "auto" }, say("home.title", { folder })), suites.length > 0 && make),
    suites.length ? el("div", { class: "cards" }, suites.map(card)) : welcome,
  );
}
