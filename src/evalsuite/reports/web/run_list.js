// Which of a run's trials the list shows, in what order, and in what columns.
import { go } from "./address.js";
import { button, byId, el, fill } from "./dom.js";
import { cell } from "./list.js";
import { isWrong, mentions, question, tokensOf, why } from "./outline.js";
import { facts } from "./packed.js";
import { dollars, duration, moment } from "./values.js";
import { badge, say } from "./words.js";

const MEASURES = new Map([
  ["timestamp", { written: moment, kind: "time" }],
  ["latency_ms", { written: duration, kind: "number" }],
  ["cost_usd", { written: dollars, kind: "number" }],
  ["ttft_ms", { written: duration, kind: "number" }],
  ["tokens", { written: String, kind: "number" }],
  ["score", { written: (score) => String(+score.toFixed(3)), kind: "number" }],
]);

function measured(trial, name) {
  if (name === "score") return trial.score;
  return name === "tokens" ? tokensOf(trial.transcript) : trial.transcript[name];
}

export const nameOf = (trial) => trial.id + (facts.repeats > 1 ? ` #${trial.trial}` : "");

export function outcome(trial) {
  if (trial.status === "pass" && trial.groups.has("unsuccessful")) return badge("fail", say("request-failed"));
  if (trial.status !== "skipped" || !trial.transcript.status) return badge(trial.status);
  return trial.groups.has("unsuccessful") ? badge("fail", say("failed")) : badge("pass", say("ok"));
}

function isWithin(value, { low, high }) {
  return value != null && (!low || value >= Number(low)) && (!high || value < Number(high));
}

function matches(trial, keys) {
  const { show, check, tag, search, within } = keys;
  return (
    (!show || trial.groups.has(show)) &&
    (!check || trial.checks.some((one) => one.name === check && isWrong(one))) &&
    (!tag || trial.tags?.includes(tag)) &&
    (!MEASURES.has(within) || isWithin(measured(trial, within), keys)) &&
    (!search || nameOf(trial) === search.trim() || mentions(trial, search))
  );
}

const sortedBy = ({ sort = "" }) => sort.replace(/^-/, "");

function sorted(trials, keys) {
  const name = sortedBy(keys);
  if (!MEASURES.has(name)) return trials;
  const sign = keys.sort.startsWith("-") ? -1 : 1;
  const known = trials.filter((trial) => measured(trial, name) != null);
  known.sort((a, b) => sign * (measured(a, name) - measured(b, name)));
  return [...known, ...trials.filter((trial) => measured(trial, name) == null)];
}

function measureColumn(name, keys) {
  const { written, kind } = MEASURES.get(name);
  const order = sortedBy(keys) === name && (keys.sort === name ? "ascending" : "descending");
  const click = () => {
    go({ sort: order === "descending" ? name : `-${name}` });
    byId(`by-${name}`).focus();
  };
  const title = button(say(`measure.${name}`), click, { id: `by-${name}` });
  return { kind, order, title, of: (trial) => (measured(trial, name) == null ? "" : written(measured(trial, name))) };
}

function columnsFor(trials, keys) {
  const isLogged = facts.isLog || trials.some((trial) => trial.transcript.timestamp != null);
  const names = new Set([...(isLogged ? ["timestamp", "latency_ms", "cost_usd"] : []), sortedBy(keys), keys.within]);
  const texts = [
    { kind: "input", title: say("input"), of: question },
    { kind: "answer", title: say("answer"), of: (trial) => trial.transcript.output },
    { kind: "status", title: say("status"), of: (trial) => isLogged && trial.transcript.status },
    { kind: "why", title: say("why"), of: why },
  ];
  const measures = [...names].filter((name) => MEASURES.has(name)).map((name) => measureColumn(name, keys));
  return [...texts, ...measures].filter((column) => trials.some((trial) => column.of(trial)));
}

function note({ within, low, high }) {
  if (!MEASURES.has(within)) return null;
  const [from, to] = [low, high].map((end) => end && Math.abs(end) < 1e12 && MEASURES.get(within).written(Number(end)));
  const range = { what: say(`measure.${within}`), from: from || "…", to: to || "…" };
  return el("span", {}, say("within", range));
}

export function runList(trials) {
  let columns;
  return {
    note,
    select(keys) {
      columns = columnsFor(trials, keys);
      const heads = columns.map(({ kind, order, title }) => el("th", { class: kind, "aria-sort": order }, title));
      fill(byId("heads"), el("th", { class: "result" }, say("outcome")), el("th", { class: "id" }, say("id")), heads);
      return sorted(
        trials.filter((trial) => matches(trial, keys)),
        keys,
      );
    },
    cells: (trial, href) => [
      cell("result", outcome(trial)),
      cell("id", el("a", { href }, nameOf(trial))),
      columns.map((column) => cell(column.kind, column.of(trial))),
    ],
  };
}
