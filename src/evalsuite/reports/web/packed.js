// Reads what `packing.py` put into the page.
import { byId } from "./dom.js";
import { parseExactly } from "./values.js";

export const facts = JSON.parse(byId("facts").textContent);

export async function unpack() {
  const binary = atob(byId("packed").textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let lines = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) lines += piece.value;
  return lines.split("\n").filter(Boolean).map(parseExactly);
}
