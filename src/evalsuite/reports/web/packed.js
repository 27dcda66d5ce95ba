// Reads what `packing.py` put into the page.
import { byId } from "./dom.js";
import { parseExactly } from "./values.js";

export const facts = JSON.parse(byId("facts").textContent);

async function inflated(packed) {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) text += piece.value;
  return text;
}

export const unpack = async () =>
  (await inflated(byId("packed").textContent)).split("\n").filter(Boolean).map(parseExactly);

/** Gives each name with its numbers. */
export async function unpackNumbers(packed) {
  const groups = Object.entries(JSON.parse(await inflated(packed)));
  for (const [, steps] of groups) for (let at = 1; at < steps.length; at++) steps[at] += steps[at - 1];
  return groups;
}
