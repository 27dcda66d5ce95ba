// What the checks, as they are now, would make of the last run's answers.
import { badge, button, el, fill, quiet, say, table, when } from "./kit.js";
import { ask } from "./server.js";

const share = ({ passed, of }) => (of ? `${passed} / ${of}` : "–");

function shiftCells({ before, after, unasked }) {
  const move = Math.sign(after.passed - before.passed);
  const tone = before.of && after.of ? { 1: "pass", "-1": "fail" }[move] : after.passed < after.of && "fail";
  const now = tone ? badge(tone, share(after)) : share(after);
  return [share(before), unasked && !after.of ? say("preview.not-asked") : now];
}

const flipView = ({ id, question, answer, before, after, reasons }) =>
  el(
    "div",
    { class: "flip", dir: "auto" },
    el("div", { class: "tools" }, badge(before), "→", badge(after), el("b", {}, question || id)),
    el("div", { class: "message assistant", dir: "auto" }, answer),
    reasons.map((reason) => quiet(reason)),
  );

function findings(suite, run, preview) {
  const { trials, checks, flipped, flips, unanswered, is_cut: isCut } = preview;
  const rows = Object.entries(checks).map(([name, shift]) => [name, ...shiftCells(shift)]);
  const askJudges = () => suite.inspect({ asksJudges: true });
  return [
    quiet(say("preview.of", { when: [when(run.answered), run.label].join(" ").trim() })),
    el(
      "p",
      {},
      el(
        "b",
        {},
        flipped ? say("preview.flipped", { flipped }) : say(trials.unasked ? "preview.so-far" : "preview.same"),
      ),
    ),
    table(
      [say("check"), say("preview.before"), say("preview.after")],
      [[el("b", {}, say("preview.all")), ...shiftCells(trials)], ...rows],
    ),
    trials.unasked > 0 &&
      el("div", { class: "tools" }, quiet(say("preview.unasked", trials)), button(say("preview.ask"), askJudges)),
    unanswered > 0 && quiet(say("preview.unanswered", { unanswered })),
    isCut && quiet(say("preview.cut")),
    flips.map(flipView),
  ];
}

export function previewPanel(suite, signal) {
  const node = el("section", { class: "panel preview", tabindex: 0 });
  let run;

  function draw() {
    const preview = run && suite.found?.preview;
    const isWaiting = run === undefined || (run && suite.isInspecting);
    const absence = isWaiting ? "checking" : run ? "fix-first" : "preview.no-run";
    node.setAttribute("aria-busy", Boolean(isWaiting));
    fill(node, el("h2", {}, say("preview.title")), preview ? findings(suite, run, preview) : quiet(say(absence)));
  }

  ask("list_runs", { suite: suite.file }).then((runs) => {
    if (signal.aborted) return;
    const finished = runs.filter((one) => one.state === "finished");
    run = finished.find((one) => one.is_latest && !one.is_beside_another) ?? finished[0] ?? null;
    suite.against = run?.folder;
    if (run) suite.inspect();
    draw();
  });
  signal.addEventListener("abort", () => Object.assign(suite, { against: null }));
  suite.addEventListener("inspect", draw, { signal });
  draw();
  return node;
}
