// Problems, wherever they are shown.
import { button, byId, el, fill, say, worded } from "./kit.js";
import { Refusal } from "./server.js";

const NOTICE_MS = 4000;

function problemView(problem, goTo) {
  const within = problem.cell || problem.line;
  const place = problem.file && (within ? `${problem.file}:${within}` : problem.file);
  return el(
    "div",
    { class: `problem ${problem.is_warning ? "error" : "fail"}`, dir: "auto" },
    goTo && place && button(place, () => goTo(problem), { class: "link" }),
    el("b", {}, problem.is_warning ? "! " : "✗ "),
    worded(problem.message),
    problem.fix && el("span", { class: "fix" }, " ", worded(problem.fix)),
  );
}

export const problemsView = (problems, goTo) => problems.map((problem) => problemView(problem, goTo));

export function notify(text) {
  const notice = el("div", { class: "notice pass" }, text);
  fill(byId("notices"), notice);
  setTimeout(() => notice.remove(), NOTICE_MS);
}

/** For what has no better place. It stays until it is closed. */
export function complain(error) {
  if (!(error instanceof Refusal)) throw error;
  if (error.is("offline")) return;
  const close = button("✕", () => notice.remove(), { class: "bare", "aria-label": say("close") });
  const notice = el("div", { class: "notice fail" }, el("div", {}, problemsView(error.problems)), close);
  fill(byId("notices"), notice);
}

/** Does the work with its button switched off, and shows in `place` why it was refused. */
export async function attempt(control, place, work, goTo) {
  control.disabled = true;
  fill(place);
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    fill(place, problemsView(error.problems, goTo));
  } finally {
    control.disabled = false;
  }
}

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  complain(event.reason);
});
