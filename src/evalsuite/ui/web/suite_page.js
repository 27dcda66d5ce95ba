// One suite: its tabs, the buttons that they share, and its problems.
import { isSending } from "./draft.js";
import { agentTab, checksTab, filesTab, settingsTab } from "./form_tabs.js";
import { badge, button, el, fill, primary, quiet, say } from "./kit.js";
import { notify, problemsView } from "./problems.js";
import { reviewTab } from "./review_tab.js";
import { openRunDialog } from "./run_dialog.js";
import { runsTab } from "./runs_tab.js";
import { samplesTab } from "./samples_tab.js";
import { pulse } from "./server.js";
import { Suite } from "./suite.js";

/** Each gives its `node`, perhaps the `draft` that Undo is for, and what to do once it is `shown`. */
const TABS = {
  agent: agentTab,
  samples: samplesTab,
  checks: checksTab,
  settings: settingsTab,
  files: filesTab,
  runs: runsTab,
  review: reviewTab,
};

export class SuitePage {
  #title = el("h1", { dir: "auto" });
  #health = el("span", { class: "health" });
  #tabs = el("nav", { class: "tabs", "aria-label": say("tabs") });
  #body = el("div", { class: "tab" });
  #problems = el("aside", { class: "all-problems", "aria-label": say("problems"), tabindex: 0, hidden: true });
  #undo = button(say("undo"), () => this.#tab.draft.undo(true));
  #redo = button(say("redo"), () => this.#tab.draft.undo(false));
  #save = button(say("save"), () => this.#saveAll());
  #run = primary("", () => this.#startOrWatch());
  #tab = {};
  #leaving = new AbortController();

  constructor(file, signal) {
    this.suite = new Suite(file, signal);
    const tools = el("div", { class: "tools" }, this.#undo, this.#redo, this.#save, this.#run);
    const head = el("div", { class: "suite-head" }, this.#title, this.#health, tools);
    this.node = el("div", { class: "suite" }, head, this.#tabs, this.#body, this.#problems);
    this.suite.addEventListener("edit", () => pulse.beat());
    this.suite.addEventListener("save", () => this.#tab.draft?.open());
    this.suite.addEventListener("inspect", () => this.#showProblems());
    pulse.addEventListener("beat", () => this.#showButtons(), { signal });
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
    this.node.addEventListener("keyup", () => this.#showButtons());
    signal.addEventListener("abort", () => this.#leaving.abort());
  }

  async show(keys) {
    const { suite } = this;
    const name = Object.hasOwn(TABS, keys.tab) ? keys.tab : "samples";
    this.#leaving.abort();
    this.#leaving = new AbortController();
    const { signal } = this.#leaving;
    await suite.draft.open();
    if (!suite.found) suite.inspect();
    const link = (one) => el("a", { href: suite.link(one), "aria-current": one === name && "page" }, say(`tab.${one}`));
    fill(this.#tabs, Object.keys(TABS).map(link));
    const tab = await TABS[name](suite, keys, signal);
    if (signal.aborted) return;
    this.#tab = tab;
    fill(this.#body, tab.node);
    this.#showButtons();
    tab.shown?.();
  }

  #showButtons() {
    const { suite } = this;
    if (!suite.draft.state) return;
    const state = this.#tab.draft?.state;
    this.#undo.disabled = !state?.can_undo;
    this.#redo.disabled = !state?.can_redo;
    const isUnsaved = suite.unsaved.length > 0 || isSending();
    Object.assign(this.#save, { disabled: !isUnsaved, title: suite.unsaved.join("\n") });
    this.#save.classList.toggle("unsaved", isUnsaved);
    const texts = [
      [this.#title, suite.name],
      [this.#save, say(isUnsaved ? "save" : "saved")],
      [this.#run, pulse.jobs[suite.file]?.is_running ? say("runs.running") : `▶ ${say("run.title")}`],
    ];
    for (const [node, text] of texts) if (node.textContent !== text) node.textContent = text;
    document.title = `${suite.name} · evalsuite`;
  }

  #showProblems() {
    const { problems, found, isInspecting, goTo } = this.suite;
    const errors = problems.filter((problem) => !problem.is_warning).length;
    const warnings = problems.length - errors;
    this.#health.setAttribute("aria-busy", isInspecting);
    fill(
      this.#health,
      errors > 0 && badge("fail", say("health.errors", { errors })),
      warnings > 0 && badge("error", say("health.warnings", { warnings })),
      found?.samples != null && quiet(say("health.ready", found)),
    );
    if (isInspecting) return;
    const load = button(say("code.load"), () => this.suite.loadCode());
    const code = found.needs_code && el("div", { class: "tools" }, say("code.withheld"), load);
    fill(this.#problems, code, problemsView(problems, goTo));
    this.#problems.hidden = !this.#problems.hasChildNodes();
  }

  async #saveAll() {
    const typing = document.activeElement;
    if (typing.matches(".editing")) for (const act of ["blur", "focus"]) typing[act]();
    await this.suite.save();
    notify(say("saved"));
  }

  #startOrWatch() {
    if (pulse.jobs[this.suite.file]?.is_running) location.hash = this.suite.link("runs");
    else openRunDialog(this.suite);
  }

  #onKey(event) {
    if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
    const key = event.key.toLowerCase();
    const hasOwnUndo =
      event.target.matches("input, .editing") || !this.#tab.draft || this.#tab.draft.state.is_read_only;
    if (key === "s") this.#saveAll();
    else if (["z", "y"].includes(key) && !hasOwnUndo) this.#tab.draft.undo(key === "z" && !event.shiftKey);
    else return;
    event.preventDefault();
  }
}
