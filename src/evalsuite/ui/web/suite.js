// The suite that is open: its file, and what a worker last found in it.
import { allSent, Draft } from "./draft.js";
import { afterPause, linkTo, say, visit } from "./kit.js";
import { ask, pulse, Refusal } from "./server.js";

const PAUSE_MS = 350;
const PAGE = crypto.randomUUID();

export const TAB_PARTS = {
  agent: ["target", "environment", "user_model", "targets", "vars"],
  samples: ["samples"],
  checks: ["checks", "use", "never", "metrics", "judges", "judge_model", "embedding_model", "reviews", "scorer"],
};

/** The settings have every part that no other tab has. */
export const tabOf = (field) =>
  Object.keys(TAB_PARTS).find((tab) => TAB_PARTS[tab].includes(field.split(/[/:]/)[1])) ?? "settings";

export const within = (fields) => fields.flatMap((field) => [field, ...within(field.children)]);

export class Suite extends EventTarget {
  /** Null until it has been looked over. */
  found = null;
  isInspecting = true;
  /** The run whose answers the checks are tried on. */
  against = null;
  #opened = new Set();
  #stamps = {};
  #inspections = 0;
  #inspectSoon = afterPause(PAUSE_MS, () => this.inspect());

  constructor(file, signal) {
    super();
    this.file = file;
    this.signal = signal;
    this.draft = this.draftOf(file, "form", signal);
    pulse.addEventListener("beat", () => this.#noteStamps(pulse.stamps), { signal });
    this.draft.addEventListener("change", () => {
      const { sample_files: samples, text_files: texts } = this.draft.state;
      if (samples) Object.assign(this, { sampleFiles: samples, textFiles: texts });
      pulse.files = [...new Set([file, ...this.sampleFiles, ...this.textFiles])];
    });
    this.sampleFiles = [];
    this.textFiles = [file];
  }

  get problems() {
    return this.found?.problems ?? [];
  }

  get unsaved() {
    return pulse.unsaved.filter((file) => this.#opened.has(file) || pulse.files.includes(file));
  }

  get name() {
    return this.part("name")?.text || this.file;
  }

  part(key) {
    return this.draft.state.form?.find((field) => field.label === key);
  }

  draftOf(file, shape, signal) {
    const draft = new Draft({ suite: this.file, file, shape }, signal);
    this.#opened.add(file);
    draft.addEventListener("change", () => {
      pulse.note(file, draft.state.is_unsaved);
      this.#noteStamps({ [file]: draft.state.stamp });
      this.dispatchEvent(new Event("edit"));
    });
    return draft;
  }

  #noteStamps(stamps) {
    const isNews = Object.entries(stamps).some(([file, stamp]) => (this.#stamps[file] ?? stamp) !== stamp);
    Object.assign(this.#stamps, stamps);
    if (!isNews) return;
    this.#inspections += 1;
    this.#announce(true);
    this.#inspectSoon();
  }

  #announce(isInspecting) {
    this.isInspecting = isInspecting;
    this.dispatchEvent(new Event("inspect"));
  }

  async inspect({ asksJudges = false } = {}) {
    if (this.signal.aborted) return;
    const number = ++this.#inspections;
    this.#announce(true);
    const details = { suite: this.file, page: PAGE, against: this.against, asks_judges: asksJudges };
    const found = await ask("inspect_suite", details).catch((error) => ({ problems: error.problems, gates: [] }));
    if (number !== this.#inspections) return;
    this.found = found;
    this.#announce(false);
  }

  async loadCode() {
    await ask("load_code", { suite: this.file });
    await this.inspect();
    await this.draft.open();
  }

  link(tab, keys) {
    return linkTo({ suite: this.file, tab, ...keys });
  }

  goTo = ({ file, line, cell, field }) => {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    const isInGrid = this.sampleFiles.includes(file) && (file !== this.file || !field || field === "/samples");
    if (isInGrid) visit(this.link("samples", { file, line, cell }));
    else if (field) visit(this.link(tabOf(field), { field }));
    else visit(this.link("files", { file, line }));
  };

  async save() {
    await allSent();
    const [inConflict] = await ask("save", { files: [...this.#opened, ...pulse.files] });
    await Promise.all([this.draft.open(), pulse.beat()]);
    this.dispatchEvent(new Event("save"));
    if (!inConflict) return;
    visit(this.link("files", { file: inConflict }));
    throw new Refusal([{ message: say("conflict.not-saved", { file: inConflict }) }]);
  }

  /** For a key that a button needs, such as `baseline`. */
  async ensure(field, text) {
    if (within(this.draft.state.form ?? []).find((one) => one.id === field)?.text) return;
    await this.draft.edit("edit_field", { field, action: "set", text });
  }
}
