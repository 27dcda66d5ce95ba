// The samples of a suite, one file or sheet at a time.
import { conflictView } from "./conflict.js";
import { FormView } from "./form.js";
import { Grid } from "./grid.js";
import { baseName, button, el, fill, form, labelled, openDialog, option, quiet, say, submit } from "./kit.js";
import { complain, problemsView } from "./problems.js";
import { openRunDialog } from "./run_dialog.js";
import { ask } from "./server.js";

const USUAL_COLUMNS = ["id", "input", "expected", "must_mention", "must_not_mention", "must_call", "rubric", "tags"];

export async function samplesTab(suite, keys, signal) {
  const file = suite.sampleFiles.includes(keys.file) ? keys.file : (suite.sampleFiles[0] ?? suite.file);
  const files = suite.sampleFiles.map((one) =>
    el(
      "a",
      { href: suite.link("samples", { file: one }), "aria-current": one === file && "true" },
      one === suite.file ? say("grid.own") : baseName(one),
    ),
  );
  const sources = button(say("grid.sources"), () => openSources(suite));
  const top = el("nav", { class: "pills", "aria-label": say("tab.samples") }, files, sources);
  const draft = suite.draftOf(file, "grid", signal);
  const sheet = await draft.open().then(
    () => new Sheet(suite, draft, signal),
    (error) => ({ node: el("section", {}, problemsView(error.problems)) }),
  );
  const shown = () => (keys.field ? openSources(suite, keys.field) : sheet.goTo?.(keys));
  return { node: el("div", { class: "column" }, top, sheet.node), draft: draft.state && draft, shown };
}

function openSources(suite, field) {
  const closing = new AbortController();
  const before = suite.sampleFiles.join();
  const view = new FormView(suite, (parts) => parts.filter((part) => part.label === "samples"), closing.signal);
  openDialog(say("grid.sources"), view.node).addEventListener("close", () => {
    closing.abort();
    if (field || suite.sampleFiles.join() !== before) location.replace(suite.link("samples", { at: Date.now() }));
  });
  view.focusOn(field);
}

class Sheet {
  #title;
  #sheets = el("span", { class: "pills" });
  #refusal = el("div", {});
  #status = el("div", { class: "status", dir: "auto", tabindex: 0 });
  #size = el("span", { class: "quiet" });

  constructor(suite, draft, signal) {
    Object.assign(this, { suite, draft, file: draft.view.file });
    const isReadOnly = draft.state.is_read_only;
    this.grid = new Grid(this.file, isReadOnly);
    this.grid.addEventListener("edit", (event) => this.#send({ cells: event.detail }));
    this.grid.addEventListener("select", () => this.#showStatus());
    signal.addEventListener("abort", () => this.grid.commit());
    draft.addEventListener("change", () => this.#show());
    suite.addEventListener("inspect", () => !suite.isInspecting && this.#mark(), { signal });
    const sought = el("input", { type: "search", placeholder: say("find"), "aria-label": say("find") });
    const tools = [
      form(() => this.#find(sought.value), sought),
      !isReadOnly && button(say("grid.add-column"), () => this.#askForColumn()),
      !isReadOnly && button(say("grid.remove-rows"), () => this.#removeRows()),
      button(say("grid.run-rows"), () => this.#runRows()),
      this.#sheets,
      this.#size,
    ];
    const parts = [conflictView(draft), this.#refusal, el("div", { class: "tools" }, tools)];
    this.node = el("div", { class: "column" }, parts, this.grid.node, this.#status);
    this.#show();
  }

  #send(change) {
    this.draft.edit("edit_grid", { change: { columns: [...this.grid.columns], ...change } }).catch(async (error) => {
      complain(error);
      await this.draft.open();
      if (change.cells?.length !== 1 || !error.is("cannot-edit")) return;
      const [[row, column, text]] = change.cells;
      this.grid.select(row, column);
      this.grid.open(text);
    });
  }

  #show() {
    const { grids, problems } = this.draft.state;
    const asText = el("a", { href: this.suite.link("files", { file: this.file }) }, say("grid.as-text"));
    fill(this.#refusal, !grids && [problemsView(problems), asText]);
    this.grid.node.hidden = !grids?.length;
    if (!grids?.length) return;
    const { columns, rows, lines, title } = grids.find((one) => one.title === this.#title) ?? grids[0];
    this.#title = title;
    // YAML and JSON have no columns of their own, and those on screen must not move or vanish with an edit.
    const hasOwnOrder = /\.(csv|tsv|xlsx|xlsm)$/i.test(this.file);
    const shown = hasOwnOrder ? [...columns] : [...new Set([...this.grid.columns, ...columns])];
    const places = shown.map((name) => columns.indexOf(name));
    const arranged = hasOwnOrder ? rows : rows.map((cells) => places.map((at) => cells[at] ?? ""));
    Object.assign(this.grid, { columns: shown, rows: arranged, lines });
    const sheetButton = (one) =>
      button(one.title, () => this.#showSheet(one.title), { "aria-current": one.title === title && "true" });
    fill(this.#sheets, title && grids.map(sheetButton));
    fill(this.#size, this.grid.isReadOnly ? say("grid.workbook") : say("grid.size", { rows: rows.length }));
    this.#mark();
  }

  #showSheet(title) {
    this.#title = title;
    this.#show();
  }

  get #problems() {
    const isHere = ({ file, cell }) => file === this.file && (!cell || cell.startsWith(`${this.#title}!`));
    return this.suite.problems.filter(isHere);
  }

  /** A sample in YAML has several lines. */
  #rowAt(line) {
    return this.grid.lines.findLastIndex((start) => start <= line);
  }

  #isOfARow = ({ field }) => !field || field === "/samples";

  #mark() {
    const { grid } = this;
    const marked = this.#problems.filter(this.#isOfARow).toReversed();
    grid.marks = new Map(marked.map(({ line, is_warning: isWarning }) => [grid.lines[this.#rowAt(line)], isWarning]));
    const table = this.suite.found?.tables?.find((one) => one.file.replaceAll("\\", "/") === this.file);
    const uses = table?.columns?.map(({ column, read_as: name }) => [column, say(`field.${name ?? "none"}`)]);
    if (uses) grid.meanings = new Map(uses);
    else if (!grid.meanings.size) grid.meanings = new Map(USUAL_COLUMNS.map((name) => [name, say(`field.${name}`)]));
    grid.draw();
    this.#showStatus();
  }

  #showStatus() {
    const own = this.#problems.filter((one) => this.#isOfARow(one) && this.#rowAt(one.line) === this.grid.at.row);
    const hint = !this.grid.isReadOnly && quiet(say("grid.hint"));
    fill(this.#status, problemsView(own), this.grid.text ? el("div", { class: "whole" }, this.grid.text) : hint);
  }

  goTo({ line, cell }) {
    if (!line) return;
    const [, title, letters] = cell?.match(/^(.*)!([A-Z]+)\d+$/s) ?? [];
    if (title) this.#showSheet(title);
    this.grid.select(this.#rowAt(Number(line)), this.grid.columns.indexOf(letters));
    this.grid.box.scrollIntoView({ block: "center", inline: "nearest" });
    this.grid.box.focus({ preventScroll: true });
  }

  #find(sought) {
    const { rows, columns, at } = this.grid;
    const size = rows.length * columns.length;
    for (let step = 1; step <= size; step += 1) {
      const place = (at.row * columns.length + at.column + step) % size;
      const [row, column] = [Math.floor(place / columns.length), place % columns.length];
      if (rows[row][column]?.toLowerCase().includes(sought.toLowerCase())) return this.grid.select(row, column);
    }
    fill(this.#status, quiet(say("grid.not-found")));
  }

  #askForColumn() {
    const hints = USUAL_COLUMNS.map((name) => option(name, say(`field.${name}`)));
    const name = el("input", { list: "columns", required: true });
    const add = () => {
      dialog.close();
      const { grid } = this;
      if (!grid.columns.includes(name.value.trim())) grid.columns.push(name.value.trim());
      grid.draw();
      this.#send({});
      grid.select(grid.at.row, grid.columns.indexOf(name.value.trim()));
      grid.box.focus();
    };
    const field = labelled(say("form.name"), name, say("grid.column-help"));
    const content = [field, el("datalist", { id: "columns" }, hints), submit(say("form.add"))];
    const dialog = openDialog(say("grid.add-column"), form(add, content));
  }

  #removeRows() {
    const { grid } = this;
    const removed = grid.selection.rows;
    if (!removed.length) return;
    grid.rows.splice(removed[0], removed.length);
    grid.lines.splice(removed[0], removed.length);
    grid.select(removed[0], grid.at.column);
    grid.draw();
    this.#send({ removed });
    grid.box.focus();
  }

  async #runRows() {
    await this.draft.sent;
    const lines = this.grid.selection.rows.map((row) => this.grid.lines[row]);
    const only = await ask("name_samples", { suite: this.suite.file, file: this.file, sheet: this.#title, lines });
    if (only.length) openRunDialog(this.suite, { only });
    else fill(this.#status, quiet(say("grid.no-samples")));
  }
}
