// A long list with filters. Each control under `.filters` is named after its key in the address.
import { address, go, linkWith, onAddress, visit } from "./address.js";
import { button, byId, el, fill } from "./dom.js";
import { say } from "./words.js";

const FIRST_ROWS = 50;
const MORE_ROWS = 200;
const NOT_FILTERS = ["trial", "view", "formatted"];

const filtersIn = (keys) => Object.entries(keys).filter(([key]) => !NOT_FILTERS.includes(key));

function showIn(control, value) {
  if (control.options && ![...control.options].some((option) => option.value === value)) {
    control.append(el("option", { value }, value));
  }
  if (control.value !== value) control.value = value;
}

export class List {
  /** `view` has `select(address)`, `cells(item, link)` and `note(address)`. An item has a `key`. */
  constructor(view) {
    this.view = view;
    this.controls = [...document.querySelectorAll(".filters :is(input, select)")];
    for (const control of this.controls) control.addEventListener("input", () => this.#changed(control));
    byId("more").addEventListener("click", () => this.#showUpTo(this.shown + MORE_ROWS));
    document.addEventListener("click", (event) => this.#followLink(event));
    onAddress((keys) => this.#follow(keys));
    if (filtersIn(address()).length) byId("trials").scrollIntoView();
  }

  #changed(control) {
    // A word is one step for Back, however many letters it has.
    const replace = control.id === "search" && Boolean(address().search && control.value);
    go({ [control.id]: control.value, total: control.id === "sort" ? address().total : "" }, { replace });
  }

  #followLink(event) {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    visit(link.getAttribute("href"));
    if (address().trial || link.closest("#trials")) return;
    byId("trials").scrollIntoView();
    byId("trials").focus({ preventScroll: true });
  }

  #follow(keys) {
    const filters = JSON.stringify(filtersIn(keys).sort());
    if (filters === this.filters) return;
    this.filters = filters;
    for (const control of this.controls) showIn(control, keys[control.id] ?? "");
    this.found = this.view.select(keys);
    const leftOut = Number(keys.total) > this.found.length;
    fill(
      byId("note"),
      this.view.note(keys),
      leftOut && el("span", {}, say("holds-some", { held: this.found.length, total: Number(keys.total) })),
      filtersIn(keys).length > 0 && button(say("clear"), () => this.#clear()),
    );
    this.shown = 0;
    fill(byId("rows"));
    this.#showUpTo(FIRST_ROWS);
  }

  #clear() {
    visit("#");
    byId("search").focus();
  }

  #showUpTo(limit) {
    byId("rows").append(...this.found.slice(this.shown, limit).map((item) => this.#row(item)));
    this.shown = Math.min(limit, this.found.length);
    byId("matching").textContent = say("shown", { shown: this.shown, found: this.found.length });
    byId("more").hidden = this.shown === this.found.length;
    byId("nothing").hidden = this.found.length > 0;
  }

  #row(item) {
    const link = linkWith({ trial: item.key, view: "" });
    const click = (event) => {
      if (!event.target.closest("a") && !String(getSelection())) go({ trial: item.key, view: "" });
    };
    return el("tr", { click }, this.view.cells(item, link));
  }

  focusOn(item) {
    const at = this.found.indexOf(item);
    if (at >= this.shown + MORE_ROWS || at < 0) return;
    if (at >= this.shown) this.#showUpTo(at + 1);
    byId("rows").children[at].querySelector("a").focus();
  }
}

/** Two lines of a text, in a cell that says what it is when the table becomes cards on a phone. */
export function cell(kind, content) {
  const shown = typeof content === "string" ? content.slice(0, 300) : content;
  return el("td", { class: kind }, el("div", { dir: "auto" }, shown));
}
