// One trial in full.
import { callsView } from "./calls.js";
import { conversationView } from "./conversation.js";
import { el, folded, quiet, table } from "./dom.js";
import { listed, text } from "./values.js";
import { badge, say } from "./words.js";

export const part = (title, content) => content && content.length !== 0 && [el("h3", {}, title), content];

export const plain = (value) => value != null && el("div", { class: "message", dir: "auto" }, text(value, 1));

function checkRow(check) {
  const traits = [
    check.turn && say("turn", check),
    "weight" in check && say("weight", check),
    check.required && say("required"),
  ];
  const replies = listed(check.details?.replies);
  return [
    [el("b", {}, check.name), quiet(traits.filter(Boolean).join(", "))],
    [badge(check.status), check.fallback && [" ", badge("error", say("fallback"))]],
    check.score == null ? "" : String(+check.score.toFixed(3)),
    [
      check.reason,
      replies.length > 0 &&
        folded(
          say("judges-reply"),
          replies.map((reply) => el("pre", {}, text(reply))),
        ),
      check.details?.prompt && folded(say("judges-prompt"), el("pre", {}, text(check.details.prompt))),
    ],
  ];
}

const checksView = ({ checks }) =>
  checks.length > 0 &&
  table([say("check"), say("outcome"), say("score"), say("reason")], checks.map(checkRow), "checks");

function stateView({ changes }) {
  if (!changes.length) return quiet(say("state-unchanged"));
  const path = (steps) =>
    steps.map((step, at) => (typeof step === "number" ? `[${step}]` : at ? `.${step}` : step)).join("");
  const value = (change, side, absent) =>
    change.kind === absent ? quiet(say("absent")) : el("pre", {}, JSON.stringify(change[side] ?? null, null, 1));
  const rows = changes.map((one) => [
    el("code", {}, path(one.path)),
    value(one, "before", "added"),
    value(one, "after", "removed"),
  ]);
  return table([say("path"), say("before"), say("after")], rows);
}

const errorView = ({ error, traceback }) =>
  error && [
    el("div", { class: "message error", dir: "auto" }, error),
    traceback && folded(say("traceback"), el("pre", {}, traceback)),
  ];

const simulationView = ({ prompt, last_words: last }) => [
  folded(say("users-prompt"), plain(prompt)),
  last && folded(say("last-words"), plain(last)),
];

export function trialView(trial, keys) {
  const { state, simulation, thinking, data, context } = trial.transcript;
  return [
    part(say("went-wrong"), errorView(trial)),
    part(say("checks"), checksView(trial)),
    part(say("calls"), callsView(trial)),
    part(say("state"), state && stateView(state)),
    part(say("expected"), plain(trial.expected)),
    part(say("conversation"), conversationView(trial, keys)),
    part(say("simulated"), simulation && simulationView(simulation)),
    part(say("thinking"), thinking && folded(say("reasoned"), plain(thinking))),
    part(say("data"), data != null && folded(say("structured"), el("pre", {}, text(data, 2)))),
    part(say("context"), plain(context ?? trial.context)),
  ];
}
