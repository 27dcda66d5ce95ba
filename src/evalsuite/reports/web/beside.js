// Several answers to one question, side by side.
import { madeCalls } from "./calls.js";
import { answerView, conversationView } from "./conversation.js";
import { differences } from "./differences.js";
import { el, folded, quiet } from "./dom.js";
import { isWrong, signals } from "./outline.js";
import { badge, say } from "./words.js";

function column({ title, trial, absence }, answer, keys) {
  const heading = el("p", { class: "title", dir: "auto" }, el("b", {}, title), " ", trial && badge(trial.status));
  if (!trial) return el("div", {}, heading, quiet(absence));
  const objections = trial.error ? [] : trial.checks.filter(isWrong);
  return el(
    "div",
    {},
    heading,
    trial.error && el("div", { class: "message error", dir: "auto" }, trial.error),
    trial.transcript.output != null &&
      el("div", { class: "message assistant", dir: "auto" }, trial.transcript.output ? answer : say("empty")),
    objections.map((check) =>
      el("p", { class: "objection", dir: "auto" }, el("b", {}, check.name), `: ${check.reason}`),
    ),
    madeCalls(trial),
    quiet(signals(trial.transcript).join(" · ")),
    trial.transcript.messages?.length > 1 && folded(say("conversation"), conversationView(trial, keys)),
  );
}

/** Each column has a `title`, and a `trial` or why that is in `absence`. Of two answers, the differences are marked. */
export function besideView(columns, keys) {
  const outputs = columns.map(({ trial }) => trial?.transcript.output);
  const isPair = outputs.length === 2 && outputs.every(Boolean) && !keys.formatted;
  const answers = isPair
    ? differences(...outputs)
    : columns.map(({ trial }, at) => outputs[at] && answerView(outputs[at], trial, keys));
  return [
    el(
      "div",
      { class: "beside" },
      columns.map((one, at) => column(one, answers[at], keys)),
    ),
    isPair && quiet(outputs[0] === outputs[1] ? say("same-answer") : say("differences")),
  ];
}
