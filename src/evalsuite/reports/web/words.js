// The page's own words, which come with it in its language.
import { byId, el } from "./dom.js";

const WORDS = JSON.parse(byId("words").textContent);
export const MARKS = { pass: "✓", fail: "✗", error: "!", incomplete: "!", skipped: "–" };

const written = (value) => (typeof value === "number" ? value.toLocaleString("en") : value);

export const say = (key, values) => WORDS[key]?.replace(/\{(\w+)\}/g, (_, name) => written(values[name]));

export const badge = (status, label) =>
  el("span", { class: `badge ${status}` }, `${MARKS[status]} ${label || say(`status.${status}`)}`);
