// Marks the words that a trial's checks found, as those checks stored them.
import { el } from "./dom.js";
import { listed } from "./values.js";
import { say } from "./words.js";

const escaped = (words) => words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function found(trial) {
  const tones = new Map();
  const note = (all, tone) => {
    for (const words of listed(all)) {
      if (typeof words === "string" && words.trim() && tones.get(words) !== "forbidden") tones.set(words, tone);
    }
  };
  for (const { status, details } of trial.checks) {
    note(details?.matched, "matched");
    note(details?.marked, status === "fail" ? "forbidden" : "matched");
  }
  return tones;
}

// A wanted "no" was not found inside "know", so it is marked there only if the answer has no other.
function patternFor(words, tone, { checks, transcript }) {
  const isWhole = checks.some(({ details }) => details?.alone && listed(details.marked).includes(words));
  const alone = `(?<![A-Za-z0-9]|\\d[.,](?=\\d))${escaped(words)}(?![A-Za-z0-9]|(?<=\\d)[.,]\\d)`;
  return (tone === "matched" || isWhole) && new RegExp(alone).test(transcript.output ?? "") ? alone : escaped(words);
}

/** Gives a function from a piece of the trial's answer to its nodes. */
export function markerFor(trial) {
  const tones = found(trial);
  if (!tones.size) return (words) => words;
  const isForbidden = (words) => tones.get(words) === "forbidden";
  const inOrder = [...tones.keys()].sort((a, b) => b.length - a.length);
  const marked = (words, some, rest) => {
    if (!some.length) return rest(words);
    const any = some.map((one) => patternFor(one, tones.get(one), trial)).join("|");
    const mark = (piece) => el("mark", { class: tones.get(piece), title: say(`mark.${tones.get(piece)}`) }, piece);
    return words.split(new RegExp(`(${any})`)).map((piece, at) => (at % 2 ? mark(piece) : rest(piece)));
  };
  // Forbidden words come first, so that a longer match cannot hide one.
  const wanted = inOrder.filter((words) => !isForbidden(words));
  return (words) => marked(words, inOrder.filter(isForbidden), (rest) => marked(rest, wanted, (plain) => plain));
}
