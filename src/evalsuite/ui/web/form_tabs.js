// The tabs that are forms, each with the suite's YAML beside it, and the tab of plain files.
import { conflictView } from "./conflict.js";
import { FormView } from "./form.js";
import { el, fill, quiet, say, worded } from "./kit.js";
import { previewPanel } from "./preview.js";
import { problemsView } from "./problems.js";
import { TAB_PARTS, tabOf } from "./suite.js";
import { TextEditor } from "./text_editor.js";
import { tryPanel } from "./trying.js";

const FIRST_SETTINGS = ["slos", "baseline", "name", "description", "repeats"];

function inOrder(parts, tab) {
  const first = TAB_PARTS[tab] ?? FIRST_SETTINGS;
  const rank = ({ label }) => (first.includes(label) ? first.indexOf(label) : first.length);
  const own = parts.filter((part) => tabOf(part.id) === tab && (part.label !== "version" || part.line));
  return own.sort((one, other) => rank(one) - rank(other));
}

const formTab = (tab, panel) => (suite, keys, signal) => {
  const view = new FormView(suite, (parts) => inOrder(parts, tab), signal);
  const text = new TextEditor(suite, suite.draft, signal);
  view.node.addEventListener("line", (event) => text.showLine(event.detail));
  const yaml = el("section", { class: "yaml" }, el("h2", {}, suite.file), text.node);
  const beside = el("div", { class: "beside" }, panel(suite, signal), yaml);
  const node = el(
    "div",
    { class: "column" },
    conflictView(suite.draft, signal),
    el("div", { class: "split" }, view.node, beside),
  );
  return { node, draft: suite.draft, shown: () => view.focusOn(keys.field) };
};

function gatesPanel(suite, signal) {
  const node = el("section", { class: "panel", tabindex: 0 });
  const rules = (title, isGated) => {
    const own = suite.found?.gates.filter((gate) => gate.gated === isGated) ?? [];
    const items = own.map((gate) => el("li", {}, worded(gate.rule)));
    return own.length > 0 && [el("h3", {}, title), el("ul", {}, items)];
  };
  const draw = () =>
    fill(
      node,
      el("h2", {}, say("gates.title")),
      rules(say("gates.gated"), true),
      rules(say("gates.not-gated"), false),
      !suite.found?.gates.length && quiet(say(suite.found ? "fix-first" : "checking")),
    );
  suite.addEventListener("inspect", draw, { signal });
  draw();
  return node;
}

export const agentTab = formTab("agent", tryPanel);
export const checksTab = formTab("checks", previewPanel);
export const settingsTab = formTab("settings", gatesPanel);

export async function filesTab(suite, keys, signal) {
  const file = keys.file ?? suite.file;
  const folder = suite.file.slice(0, suite.file.lastIndexOf("/") + 1);
  const tables = suite.sampleFiles.filter((one) => /\.(csv|tsv|jsonl|ndjson|ya?ml)$/i.test(one));
  const links = [...new Set([...suite.textFiles, ...tables, file])].map((one) =>
    el(
      "a",
      { href: suite.link("files", { file: one }), "aria-current": one === file && "true" },
      one.startsWith(folder) ? one.slice(folder.length) : one,
    ),
  );
  const top = el("nav", { class: "pills", "aria-label": say("tab.files") }, links);
  const draft = file === suite.file ? suite.draft : suite.draftOf(file, "text", signal);
  const refusal = await draft.open().catch((error) => error);
  if (refusal) return { node: el("div", { class: "column" }, top, el("section", {}, problemsView(refusal.problems))) };
  const text = new TextEditor(suite, draft, signal);
  const node = el(
    "div",
    { class: "column" },
    top,
    conflictView(draft, signal),
    el("section", { class: "yaml" }, text.node),
  );
  const shown = () => {
    if (!keys.line) return;
    text.showLine(Number(keys.line));
    text.view.focus();
  };
  return { node, draft, shown };
}
