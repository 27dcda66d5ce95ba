// Stored values as text.

export function text(value, indent) {
  if (typeof value === "string") return value;
  return value == null ? "" : JSON.stringify(value, null, indent);
}

// A plugin's details may hold anything under any key.
export const listed = (value) => (Array.isArray(value) ? value : []);

export const spoken = (content) =>
  Array.isArray(content) ? content.map((part) => part.text || "").join("") : text(content);

export const hasNamedArguments = (call) => call.arguments?.constructor === Object;

export const argumentLines = (call) =>
  hasNamedArguments(call)
    ? Object.entries(call.arguments).map(([key, value]) => `${key}: ${JSON.stringify(value)}`)
    : [text(call.arguments)];

export const duration = (ms) => (ms < 1000 ? `${+ms.toPrecision(3)} ms` : `${(ms / 1000).toFixed(2)} s`);

export const dollars = (cost) => `$${+cost.toPrecision(3)}`;

export const moment = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");

const LONG_NUMBER = /[:,[]-?\d{16}|\.\d{18}/;

const FIGURES = ["latency_ms", "ttft_ms", "cost_usd", "timestamp"];

function keepingDigits(key, value, context) {
  // The page does sums with a transcript's own figures, so those stay numbers.
  for (const name of key === "transcript" ? FIGURES : []) {
    if (value?.[name]?.rawJSON) value[name] = Number(value[name].rawJSON);
  }
  const isLong = typeof value === "number" && context && LONG_NUMBER.test(`:${context.source}`);
  return isLong && String(value) !== context.source ? JSON.rawJSON(context.source) : value;
}

/** JavaScript would round an id of 19 digits, and two different ids would then look the same. */
export const parseExactly = (json) => JSON.parse(json, LONG_NUMBER.test(json) ? keepingDigits : undefined);
