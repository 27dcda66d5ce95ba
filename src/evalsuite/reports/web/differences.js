// Two texts, each with the words marked that the other lacks.
import { el } from "./dom.js";

// Chinese has no spaces, so each of its characters is a word.
const WORDS = /(?:(?!\p{sc=Han})[\p{L}\p{N}])+|\s+|./gsu;
const PATIENCE_MS = 400;

export function differences(before, after) {
  const parts = Diff.diffArrays(before.match(WORDS) ?? [], after.match(WORDS) ?? [], { timeout: PATIENCE_MS });
  if (!parts) return [before, after];
  const side = (own, other, tag) =>
    parts
      .filter((part) => !part[other])
      .map((part) => (part[own] ? el(tag, {}, part.value.join("")) : part.value.join("")));
  return [side("removed", "added", "del"), side("added", "removed", "ins")];
}
