// What the editor takes from the reports, and the small parts that all its pages use.
import { button, el, fill } from "../../reports/web/dom.js";
import { say } from "../../reports/web/words.js";

export { onAddress, visit } from "../../reports/web/address.js";
export { button, byId, el, fill, folded, quiet, table } from "../../reports/web/dom.js";
export { badge, MARKS, say } from "../../reports/web/words.js";

export const linkTo = (keys) => `#${new URLSearchParams(Object.entries(keys).filter(([, value]) => value))}`;

export const primary = (label, click, attributes) => button(label, click, { class: "primary", ...attributes });

export const submit = (label, attributes) => el("button", { type: "submit", class: "primary", ...attributes }, label);

export const labelled = (label, control, help) =>
  el("label", { class: "labelled" }, el("span", {}, label), control, help && el("span", { class: "quiet" }, help));

export const ticked = (box, label) => el("label", { class: "switch" }, box, label);

export const option = (value, label, selected = false) => el("option", { value, selected }, label);

export const baseName = (file) => file.slice(file.lastIndexOf("/") + 1);

export const when = (started) =>
  new Date(started).toLocaleString(document.documentElement.lang, { dateStyle: "medium", timeStyle: "medium" });

/** Our messages put names between backticks. */
export const worded = (text) => text.split(/`([^`\n]+)`/).map((piece, at) => (at % 2 ? el("code", {}, piece) : piece));

export function form(act, ...content) {
  const send = (event) => {
    event.preventDefault();
    act();
  };
  return el("form", { submit: send }, content);
}

export function openDialog(title, ...content) {
  const dialog = el("dialog", { "aria-label": title, close: () => dialog.remove() });
  const close = button("✕", () => dialog.close(), { class: "bare close", "aria-label": say("close") });
  fill(dialog, el("h2", {}, title), content, close);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function diffView(diff) {
  const kinds = { "+": "added", "-": "removed", "@": "place" };
  const lines = diff.split("\n").slice(0, 3000);
  return el(
    "pre",
    { class: "diff", tabindex: 0 },
    lines.map((line) => el("span", { class: kinds[line[0]] }, line[0] === "@" ? "⋯" : line.replace("\r", ""))),
  );
}

/** Calls `act` once the calls of the result have paused. */
export function afterPause(milliseconds, act) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, milliseconds);
  };
}

export const remembered = (name, value) =>
  value === undefined ? localStorage.getItem(name) : localStorage.setItem(name, value);
