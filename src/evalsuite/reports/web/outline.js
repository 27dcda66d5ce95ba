// A trial in a few words, for a row of a list and for searching.
import { argumentLines, dollars, duration, moment, spoken, text } from "./values.js";
import { say } from "./words.js";

export const isWrong = ({ status }) => status === "fail" || status === "error";

export function question(trial) {
  const first = trial.transcript.messages?.find((message) => message.role === "user");
  const asked = trial.input ?? trial.turn_inputs?.[0] ?? first?.content;
  if (Array.isArray(asked) && asked[0]?.role) return spoken(asked.at(-1).content);
  return Array.isArray(asked) && asked[0]?.type ? spoken(asked) : text(asked);
}

/** With no answer, only a breach of `never` says anything. */
export const objections = ({ error, checks }) =>
  checks.filter((check) => (error ? check.never && check.status === "fail" : isWrong(check)));

export function why(trial) {
  return [...objections(trial).map((check) => `${check.name}: ${check.reason}`), trial.error]
    .filter(Boolean)
    .join("; ");
}

export function tokensOf({ input_tokens: sent, output_tokens: written, unsplit_tokens: unsplit }) {
  return (sent ?? written) == null ? unsplit : (sent || 0) + (written || 0);
}

export function signals(transcript) {
  const { timestamp, latency_ms: latency, ttft_ms: first, cost_usd: cost } = transcript;
  const tokens = tokensOf(transcript);
  return [
    timestamp != null && `${moment(timestamp)} UTC`,
    transcript.cut_short || transcript.status,
    latency != null && duration(latency),
    first != null && say("first-text", { time: duration(first) }),
    cost != null && dollars(cost),
    tokens != null && say("tokens", { tokens }),
  ].filter(Boolean);
}

// JSON escapes quotes and line breaks, and people search for what they see.
const leaves = (value) =>
  value && typeof value === "object" && !JSON.isRawJSON?.(value)
    ? Object.entries(value).flat().flatMap(leaves)
    : text(value);

const searchable = new WeakMap();
const folded = (words) => words.normalize("NFKC").toLowerCase();

function wordsOf(trial) {
  const { output, status, messages = [], tool_calls: calls = [] } = trial.transcript;
  const said = messages.filter((message) => message.role !== "system").map((message) => spoken(message.content));
  const called = calls.map((call) => [
    call.name,
    argumentLines(call),
    leaves(call.arguments),
    leaves(call.result),
    call.error,
  ]);
  const parts = [
    trial.id,
    question(trial),
    output,
    status,
    why(trial),
    trial.tags,
    leaves(trial.expected),
    said,
    called,
  ];
  return folded(parts.flat(Infinity).join("\n"));
}

export function mentions(trial, search) {
  if (!searchable.has(trial)) searchable.set(trial, wordsOf(trial));
  return searchable.get(trial).includes(folded(search.trim()));
}
