// A trial's tool calls. Which call met which expectation, and where they differ, is what the check stored.
import { el, folded, quiet, table } from "./dom.js";
import { listed, text } from "./values.js";
import { badge, say } from "./words.js";

function callView({ name, arguments: given }, differing = []) {
  if (!given || typeof given !== "object" || Array.isArray(given)) {
    return el("pre", {}, el("b", {}, name), given && [" ", el(differing.length ? "mark" : "span", {}, text(given))]);
  }
  const lines = Object.entries(given).map(([key, value]) => {
    const line = `${key}: ${JSON.stringify(value)}`;
    return ["\n  ", differing.includes(key) ? el("mark", {}, line) : line];
  });
  return el("pre", {}, el("b", {}, name), lines);
}

function madeView(call, differing) {
  const result = call.result != null && folded(say("result"), el("pre", {}, text(call.result, 1)));
  return [callView(call, differing), call.error ? el("p", {}, badge("error"), ` ${call.error}`) : result];
}

function pairedView({ details }, expected, made) {
  const pairs = new Map(details.pairs);
  const closest = new Map(listed(details.closest).map(([wanted, ...near]) => [wanted, near]));
  const rows = expected.map((wanted, number) => {
    if (pairs.has(number)) return [badge("pass", say("match")), callView(wanted), madeView(made[pairs.get(number)])];
    if (!closest.has(number)) return [badge("fail", say("missing")), callView(wanted), quiet(say("no-call"))];
    const [call, differing] = closest.get(number);
    const fault = badge("fail", differing.length ? say("differs") : say("out-of-order"));
    return [fault, callView(wanted, differing), madeView(made[call], differing)];
  });
  const used = new Set([...pairs.values(), ...[...closest.values()].map(([call]) => call)]);
  const spare = made.filter((_, number) => !used.has(number));
  rows.push(...spare.map((call) => [badge("skipped", say("extra")), "", madeView(call)]));
  return table([say("outcome"), say("expected"), say("actual")], rows, "calls");
}

function hasPairs({ turn, details }, expected, made) {
  const fits = (pair) => Array.isArray(pair) && expected[pair[0]] && made[pair[1]];
  const hasArguments = (near) => fits(near) && Array.isArray(near[2]);
  return (
    !turn && Array.isArray(details?.pairs) && details.pairs.every(fits) && listed(details.closest).every(hasArguments)
  );
}

export const madeCalls = ({ transcript }) => listed(transcript.tool_calls).map((call) => callView(call));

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
