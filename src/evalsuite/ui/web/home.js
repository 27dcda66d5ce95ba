// The folder's suites.
import { badge, el, linkTo, primary, quiet, say, when } from "./kit.js";
import { openNewSuite } from "./new_suite.js";
import { ask, pulse } from "./server.js";

/** Only runs whose figures can be compared. */
function trendView(runs) {
  const points = runs.filter((run) => run.is_comparable && run.rate != null).reverse();
  const bars = points.map((run) => {
    const bar = el("span", { class: run.verdict, title: `${when(run.started)} · ${run.rate_text}` });
    bar.style.height = `${Math.max(6, run.rate * 100)}%`;
    return bar;
  });
  const label = say("home.trend", { rates: points.map((run) => run.rate_text).join(", ") });
  return points.length > 1 && el("div", { class: "trend", role: "img", "aria-label": label }, bars);
}

function lastRun({ file, runs, was_edited_since: wasEdited }) {
  if (pulse.jobs[file]?.is_running) return el("p", {}, badge("skipped", say("runs.running")));
  // A pass on a few samples says nothing of the suite.
  const run = runs.find((one) => !one.is_partial);
  if (!run) return quiet(say(runs.length ? "home.only-partial" : "runs.none"));
  return [
    el(
      "p",
      { class: "tools" },
      badge(run.verdict, run.headline),
      el("b", { class: "figure" }, run.rate_text),
      run.label,
    ),
    quiet(when(run.started), wasEdited && ` · ${say("home.edited")}`),
  ];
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
    el("div", { class: "last" }, el("div", {}, lastRun(suite)), trendView(suite.runs)),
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
