// A trial's tool calls. Which call met which expectation, and where they differ, is what the check stored.

import { differences } from "./differences.js";
import { el, folded, quiet, table } from "./dom.js";
import { argumentLines, hasNamedArguments, listed, text } from "./values.js";
import { badge, say } from "./words.js";

const LONG = 80;

/** `other` is the call that it is set against. Only the words that differ are marked in a long argument. */
function callView(call, differing = [], other = {}) {
  const name = el("b", {}, call.name);
  if (!hasNamedArguments(call)) {
    return el(
      "pre",
      {},
      name,
      call.arguments && [" ", el(differing.length ? "mark" : "span", {}, argumentLines(call))],
    );
  }
  const keys = Object.keys(call.arguments);
  const lines = argumentLines(call).map((line, at) => {
    if (!differing.includes(keys[at])) return line;
    const theirs = JSON.stringify(other.arguments?.[keys[at]]);
    if (line.length < LONG || !theirs) return el("mark", {}, line);
    const label = `${keys[at]}: `;
    return [el("mark", {}, label), differences(line.slice(label.length), theirs)[0]];
  });
  return el(
    "pre",
    {},
    name,
    lines.map((line) => ["\n  ", line]),
  );
}

function madeView(call, differing, wanted) {
  const result = call.result != null && folded(say("result"), el("pre", {}, text(call.result, 1)));
  return [callView(call, differing, wanted), call.error ? el("p", {}, badge("error"), ` ${call.error}`) : result];
}

function pairedView({ details }, expected, made) {
  const pairs = new Map(details.pairs);
  const closest = new Map(listed(details.closest).map(([wanted, ...near]) => [wanted, near]));
  const rows = expected.map((wanted, number) => {
    if (pairs.has(number)) return [badge("pass", say("match")), callView(wanted), madeView(made[pairs.get(number)])];
    if (!closest.has(number)) return [badge("fail", say("missing")), callView(wanted), quiet(say("no-call"))];
    const [call, differing] = closest.get(number);
    const fault = badge("fail", differing.length ? say("differs") : say("out-of-order"));
    return [fault, callView(wanted, differing, made[call]), madeView(made[call], differing, wanted)];
  });
  const used = new Set([...pairs.values(), ...[...closest.values()].map(([call]) => call)]);
  const spare = made.filter((_, number) => !used.has(number));
  rows.push(
    ...spare.map((call) => [badge(details.has_unexpected ? "fail" : "skipped", say("extra")), "", madeView(call)]),
  );
  return table([say("outcome"), say("expected"), say("actual")], rows, "calls");
}

function hasPairs({ turn, details }, expected, made) {
  const fits = (pair) => Array.isArray(pair) && expected[pair[0]] && made[pair[1]];
  const hasArguments = (near) => fits(near) && Array.isArray(near[2]);
  if (turn || !Array.isArray(details?.pairs) || !details.pairs.every(fits)) return false;
  // Older runs did not store which call came closest, though their reasons name one.
  return Array.isArray(details.closest)
    ? details.closest.every(hasArguments)
    : details.pairs.length === expected.length;
}

export const callsAsText = (trial) =>
  listed(trial?.transcript.tool_calls)
    .map((call) => [call.name, ...argumentLines(call)].join("\n  "))
    .join("\n");

export function callsView(trial) {
  const expected = listed(trial.expected_tool_calls);
  const made = listed(trial.transcript.tool_calls);
  const pairing = expected.length ? trial.checks.filter((check) => hasPairs(check, expected, made)) : [];
  if (pairing.length) {
    return pairing.map((check) => [pairing.length > 1 && quiet(check.name), pairedView(check, expected, made)]);
  }
  return [
    expected.length > 0 &&
      table(
        [say("expected")],
        expected.map((call) => [callView(call)]),
      ),
    made.length > 0 &&
      table(
        [say("called")],
        made.map((call) => [madeView(call)]),
      ),
  ].filter(Boolean);
}
