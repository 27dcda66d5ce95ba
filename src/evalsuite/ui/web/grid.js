// A spreadsheet that draws only the rows in sight. Keys go to one text box that lies over the current cell and is
// always in focus, which is what lets a Chinese input method start in any cell.
import { asCopied, cellsIn } from "./clipboard.js";
import { el, fill, say } from "./kit.js";

const ROW_HEIGHT = 32;
const NUMBERS_WIDTH = 60;
const SPARE_ROWS = 8;
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const between = (low, value, high) => Math.max(low, Math.min(value, high));
const range = (first, last) => Array.from({ length: Math.max(0, last - first + 1) }, (_, at) => first + at);
const lengthOnScreen = (text) => text.length + (text.match(/[^\0-\u2e7f]/g)?.length ?? 0);

/** It announces "select", and "edit" with the `cells` to change. A blank row after the last one takes a new row. */
export class Grid extends EventTarget {
  columns = [];
  rows = [];
  lines = [];
  /** For each line that has a problem, whether that is only a warning. */
  marks = new Map();
  /** What each column is read as, by its name. */
  meanings = new Map();
  at = { row: 0, column: 0 };
  #anchor = this.at;
  #widths = [];
  #isEditing = false;
  /** Arrows move within a cell that was opened, and leave one that was typed over. */
  #wasOpened = false;
  /** The column to which Enter returns. */
  #tabbedFrom = null;
  #head = el("div", { class: "row heads", role: "row", "aria-rowindex": 1 });
  #body = el("div", { class: "rows", role: "rowgroup" });

  constructor(label, isReadOnly) {
    super();
    this.isReadOnly = isReadOnly;
    this.box = el("textarea", {
      class: "cell-box",
      dir: "auto",
      readonly: isReadOnly,
      spellcheck: "false",
      keydown: (event) => this.#onKey(event),
      input: () => this.#setEditing(true),
      compositionstart: () => this.#setEditing(true),
      blur: () => this.commit(),
      copy: (event) => this.#copy(event),
      cut: (event) => this.#copy(event) && this.#clear(),
      paste: (event) => this.#paste(event),
    });
    const mouse = {
      mousedown: (event) => this.#onMouse(event, event.shiftKey),
      mouseover: (event) => event.buttons === 1 && !this.#isEditing && this.#onMouse(event, true),
      dblclick: () => this.open(),
    };
    this.table = el("div", { role: "grid", "aria-label": label, ...mouse }, this.#head, this.#body);
    this.node = el("div", { class: "grid", scroll: () => this.#drawRows() }, this.table, this.box);
    new ResizeObserver(() => this.#drawRows()).observe(this.node);
  }

  get #lastRow() {
    return Math.max(0, this.rows.length - (this.isReadOnly ? 1 : 0));
  }

  get selection() {
    const span = (key) => range(Math.min(this.at[key], this.#anchor[key]), Math.max(this.at[key], this.#anchor[key]));
    return { rows: span("row").filter((row) => row < this.rows.length), columns: span("column") };
  }

  get text() {
    return this.rows[this.at.row]?.[this.at.column] ?? "";
  }

  draw() {
    if (this.#widths.length !== this.columns.length) this.#widths = this.columns.map((_, at) => this.#widthOf(at));
    this.table.style.setProperty("--columns", [NUMBERS_WIDTH, ...this.#widths].map((px) => `${px}px`).join(" "));
    this.table.setAttribute("aria-rowcount", this.#lastRow + 2);
    const heads = this.columns.map((name) =>
      el(
        "div",
        { role: "columnheader", dir: "auto" },
        el("b", {}, name || "–"),
        el("span", {}, this.meanings.get(name)),
      ),
    );
    fill(this.#head, el("div", { role: "columnheader", class: "line" }, say("grid.line")), heads);
    this.#body.style.height = `${(this.#lastRow + 1) * ROW_HEIGHT}px`;
    [this.at, this.#anchor] = [this.at, this.#anchor].map((cell) => this.#inside(cell));
    this.#drawRows();
  }

  #widthOf(column) {
    const texts = [this.columns[column], ...this.rows.slice(0, 100).map((cells) => cells[column] ?? "")];
    return between(210, 24 + 7.5 * Math.max(...texts.map(lengthOnScreen)), 380);
  }

  #inside({ row, column }) {
    return { row: between(0, row, this.#lastRow), column: between(0, column, this.columns.length - 1) };
  }

  #drawRows() {
    const first = Math.max(0, Math.floor(this.node.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const last = Math.min(this.#lastRow, first + Math.ceil(this.node.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    this.#body.style.paddingTop = `${first * ROW_HEIGHT}px`;
    fill(
      this.#body,
      range(first, last).map((row) => this.#rowView(row)),
    );
    this.#drawSelection();
  }

  #rowView(row) {
    const line = this.lines[row];
    const tone = this.marks.has(line) && (this.marks.get(line) ? "error" : "fail");
    const number = row < this.rows.length ? [tone && (tone === "fail" ? "✗ " : "! "), line ?? "…"] : "+";
    const cells = this.columns.map((_, column) =>
      el("div", { role: "gridcell", dir: "auto", "data-column": column }, this.rows[row]?.[column]?.slice(0, 200)),
    );
    const attributes = { class: `row ${tone || ""}`, role: "row", "data-row": row, "aria-rowindex": row + 2 };
    return el("div", attributes, el("div", { role: "rowheader", class: "line" }, number), cells);
  }

  #drawSelection() {
    const holds = (key, value) => (value - this.at[key]) * (value - this.#anchor[key]) <= 0;
    for (const cell of this.#body.querySelectorAll("[data-column]")) {
      const isSelected = holds("row", cell.parentNode.dataset.row) && holds("column", cell.dataset.column);
      cell.setAttribute("aria-selected", isSelected);
    }
    const { row, column } = this.at;
    const left = this.#widths.slice(0, column).reduce((sum, width) => sum + width, NUMBERS_WIDTH);
    const top = this.#head.offsetHeight + row * ROW_HEIGHT;
    Object.assign(this.box.style, { left: `${left}px`, top: `${top}px`, width: `${this.#widths[column]}px` });
    const name = say("grid.cell", { column: this.columns[column], row: row + 1, text: this.text.slice(0, 200) });
    this.box.setAttribute("aria-label", name);
  }

  select(row, column, extend = false) {
    this.commit();
    this.#tabbedFrom = null;
    this.at = this.#inside({ row, column });
    if (!extend) this.#anchor = this.at;
    this.#drawSelection();
    this.box.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.dispatchEvent(new Event("select"));
  }

  #onMouse(event, extend) {
    const row = event.target.closest("[data-row]")?.dataset.row;
    if (row === undefined) return;
    event.preventDefault();
    const { column } = event.target.dataset;
    if (column === undefined && !extend) this.select(Number(row), this.columns.length - 1);
    this.select(Number(row), Number(column ?? 0), extend || column === undefined);
    this.box.focus({ preventScroll: true });
  }

  #onKey(event) {
    if (event.isComposing || event.keyCode === 229) return; // Safari ends a composition before it sends the key
    const act = this.#isEditing ? this.#whileEditing(event) : this.#whileMoving(event);
    if (!act) return;
    event.preventDefault();
    act();
  }

  #whileEditing({ key, shiftKey, altKey }) {
    const { row, column } = this.at;
    if (key === "Escape") return () => this.#setEditing(false);
    if (key === "Tab") return () => this.#tab(shiftKey ? -1 : 1);
    if (key in STEPS && !this.#wasOpened) return () => this.select(row + STEPS[key][0], column + STEPS[key][1]);
    if (key !== "Enter" || shiftKey) return null;
    if (altKey) return () => this.box.setRangeText("\n", this.box.selectionStart, this.box.selectionEnd, "end");
    return () => this.select(row + 1, this.#tabbedFrom ?? column);
  }

  #tab(step) {
    const { row, column } = this.at;
    const start = this.#tabbedFrom ?? column;
    if (column + step === this.columns.length) return this.select(row + 1, start);
    this.select(row, column + step);
    this.#tabbedFrom = start;
  }

  #whileMoving({ key, shiftKey, ctrlKey, metaKey }) {
    const { row, column } = this.at;
    const isFar = ctrlKey || metaKey;
    const page = Math.floor(this.node.clientHeight / ROW_HEIGHT) - 2;
    const step = { ...STEPS, PageUp: [-page, 0], PageDown: [page, 0], Home: [0, -1e6], End: [0, 1e6] }[key];
    const far = isFar ? 1e6 : 1;
    if (step) return () => this.select(row + step[0] * far, column + step[1] * far, shiftKey);
    // At either end of a row, Tab leaves the grid.
    const beside = column + (shiftKey ? -1 : 1);
    if (key === "Tab") return beside in this.columns ? () => this.#tab(beside - column) : null;
    if (key === "Enter" && this.#tabbedFrom !== null) return () => this.select(row + 1, this.#tabbedFrom);
    if (key === "Enter" || key === "F2") return () => this.open();
    if (key === "Delete" || key === "Backspace") return () => this.#clear();
    if (key !== "a" || !isFar) return null;
    return () => {
      this.select(this.rows.length - 1, this.columns.length - 1);
      this.select(0, 0, true);
    };
  }

  #setEditing(isEditing) {
    this.#isEditing = isEditing;
    this.box.classList.toggle("editing", isEditing);
    if (!isEditing) this.box.value = "";
    this.#wasOpened &&= isEditing;
    this.box.style.height = "";
    if (isEditing) this.box.style.height = `${Math.min(this.box.scrollHeight + 4, 300)}px`;
  }

  open(text = this.text) {
    if (this.isReadOnly || this.#isEditing) return;
    this.box.value = text;
    this.#wasOpened = true;
    this.#setEditing(true);
  }

  commit() {
    if (!this.#isEditing) return;
    const { value } = this.box;
    this.#setEditing(false);
    if (value !== this.text.replace(/\r\n?/g, "\n")) this.#change([[this.at.row, this.at.column, value]]);
  }

  #change(cells, added = []) {
    if (this.isReadOnly || !cells.length) return;
    this.columns.push(...added);
    for (const [row, column, text] of cells) {
      this.rows[row] ??= [];
      this.rows[row][column] = text;
    }
    this.draw();
    this.dispatchEvent(new CustomEvent("edit", { detail: cells }));
  }

  #clear() {
    const { rows, columns } = this.selection;
    this.#change(rows.flatMap((row) => columns.filter((at) => this.rows[row][at]).map((at) => [row, at, ""])));
  }

  #copy(event) {
    if (this.#isEditing) return false;
    event.preventDefault();
    const { rows, columns } = this.selection;
    const cells = rows.map((row) => columns.map((column) => this.rows[row][column] ?? ""));
    event.clipboardData.setData("text/plain", asCopied(cells));
    return true;
  }

  /** Rows that come with their headers go under the columns of those names. */
  #paste(event) {
    if (this.#isEditing) return;
    event.preventDefault();
    const pasted = cellsIn(event.clipboardData.getData("text/plain"));
    const { rows, columns } = this.selection;
    if (pasted.length === 1 && pasted[0].length === 1 && rows.length) {
      return this.#change(rows.flatMap((row) => columns.map((column) => [row, column, pasted[0][0]])));
    }
    const keyOf = (name) => say(`header.${name.trim()}`) ?? name.trim().toLowerCase().replaceAll(" ", "_");
    const known = pasted[0].map((name) => (name.trim() ? this.columns.map(keyOf).indexOf(keyOf(name)) : -1));
    const matches = known.filter((column) => column >= 0).length;
    const names = pasted.length > 1 && matches >= Math.min(2, this.columns.length) ? pasted.shift() : null;
    const added = [];
    const targets = range(0, pasted.reduce((most, cells) => Math.max(most, cells.length), 0) - 1).map((at) => {
      const column = names ? (known[at] ?? -1) : columns[0] + at;
      if (column in this.columns) return column;
      return (
        this.columns.length + added.push(names?.[at]?.trim() || `column_${this.columns.length + added.length + 1}`) - 1
      );
    });
    const top = rows[0] ?? this.at.row;
    this.#change(
      pasted.flatMap((cells, row) => cells.map((text, at) => [top + row, targets[at], text])),
      added,
    );
  }
}
