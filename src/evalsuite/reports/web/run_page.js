// A run's page: its list of trials, and the panel for one.
import { linkWith } from "./address.js";
import { besideView } from "./beside.js";
import { button, el, quiet } from "./dom.js";
import { List } from "./list.js";
import { isWrong, question, signals } from "./outline.js";
import { facts, unpack, unpackNumbers } from "./packed.js";
import { connectPanel } from "./panel.js";
import { nameOf, outcome, runList } from "./run_list.js";
import { part, plain, trialView } from "./trial.js";
import { text } from "./values.js";
import { badge, say } from "./words.js";

/** Each trial gets its `groups`, its `key` and its sample's `attempts`, which then stand together. */
function arranged(trials, groups) {
  const samples = new Map();
  const seen = new Map();
  for (const trial of trials) {
    const key = `${trial.id}/${trial.trial}`;
    // A log may use one id twice.
    seen.set(key, (seen.get(key) ?? 0) + 1);
    const sample = facts.isLog ? trial : trial.id;
    if (!samples.has(sample)) samples.set(sample, []);
    Object.assign(trial, {
      key: seen.get(key) > 1 ? `${key}~${seen.get(key)}` : key,
      groups: new Set(),
      attempts: samples.get(sample),
    });
    trial.attempts.push(trial);
  }
  for (const [group, numbers] of groups) for (const number of numbers) trials[number].groups.add(group);
  return [...samples.values()].flatMap((attempts) => attempts.sort((a, b) => a.trial - b.trial));
}

function attemptsView(trial, isBeside) {
  const link = (changes, isCurrent, content) =>
    el("a", { href: linkWith(changes), "aria-current": isCurrent && "true" }, content);
  return el(
    "nav",
    { class: "attempts", "aria-label": say("attempts") },
    el("span", { class: "quiet" }, say("attempts")),
    trial.attempts.map((one) =>
      link({ trial: one.key, view: "" }, one === trial && !isBeside, badge(one.status, `#${one.trial}`)),
    ),
    link({ view: "beside" }, isBeside, say("side-by-side")),
  );
}

function earlierView(trial, keys) {
  if (!trial.groups.has("newly") && !trial.groups.has("better")) return null;
  const before = {
    title: say("before"),
    trial: trial.earlier,
    absence: facts.earlier ? say("no-earlier") : say("earlier-gone"),
  };
  if (facts.earlier) before.title = say("before-in", { run: facts.earlier });
  return part(say("then-and-now"), besideView([before, { title: say("now"), trial }], keys));
}

// The editor shows this page in a frame, and does the rest.
function actionButtons(action, { id, checks }) {
  const asking = (check) => button(say(`action.${action}`, { check }), () => parent.postMessage({ action, id, check }));
  if (action !== "edit-check") return asking();
  const objecting = checks.filter(isWrong);
  return [...new Set(objecting.map((check) => check.turn_of ?? check.name))].map(asking);
}

function describe(trial, keys) {
  const isBeside = keys.view === "beside" && trial.attempts.length > 1;
  const notes = [...signals(trial.transcript), trial.tags?.join(", "), text(trial.description)].filter(Boolean);
  const columns = trial.attempts.map((one) => ({ title: `#${one.trial}`, trial: one }));
  const content = [
    quiet(
      say("edit-at"),
      el("code", {}, trial.source),
      notes.map((note) => ` · ${note}`),
    ),
    facts.actions.length > 0 &&
      el(
        "p",
        { class: "tools" },
        facts.actions.map((action) => actionButtons(action, trial)),
      ),
    trial.is_cut && quiet(say("cut")),
    trial.attempts.length > 1 && attemptsView(trial, isBeside),
    isBeside
      ? [plain(question(trial) || null), besideView(columns, keys)]
      : [earlierView(trial, keys), trialView(trial, keys)],
  ];
  return isBeside
    ? { title: trial.id, content, isWide: true }
    : { badge: outcome(trial), title: nameOf(trial), content };
}

Promise.all([unpack(), unpackNumbers(facts.groups)]).then(([lines, groups]) => {
  const trials = arranged(lines, groups);
  connectPanel(new List(runList(trials)), trials, describe);
});
