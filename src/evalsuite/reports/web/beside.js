// Several answers to one question, side by side.
import { callsAsText } from "./calls.js";
import { answerView, conversationView } from "./conversation.js";
import { differences } from "./differences.js";
import { el, folded, quiet } from "./dom.js";
import { objections, signals } from "./outline.js";
import { badge, say } from "./words.js";

function column({ title, trial, absence }, answer, calls, keys) {
  const heading = el("p", { class: "title", dir: "auto" }, el("b", {}, title), " ", trial && badge(trial.status));
  if (!trial) return el("div", {}, heading, quiet(absence));
  return el(
    "div",
    {},
    heading,
    trial.error && el("div", { class: "message error", dir: "auto" }, trial.error),
    trial.transcript.output != null &&
      el("div", { class: "message assistant", dir: "auto" }, trial.transcript.output ? answer : say("empty")),
    objections(trial).map((check) =>
      el("p", { class: "objection", dir: "auto" }, el("b", {}, check.name), `: ${check.reason}`),
    ),
    calls.length > 0 && el("pre", {}, calls),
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
  const calls = columns.map(({ trial }) => callsAsText(trial));
  const callsDiffer = calls.length === 2 && columns.every(({ trial }) => trial) && calls[0] !== calls[1];
  const shownCalls = callsDiffer ? differences(...calls) : calls;
  const sameWords = callsDiffer ? say("same-words") : say("same-answer");
  return [
    el(
      "div",
      { class: "beside" },
      columns.map((one, at) => column(one, answers[at], shownCalls[at], keys)),
    ),
    isPair && quiet(outputs[0] === outputs[1] ? sameWords : say("differences")),
  ];
}
