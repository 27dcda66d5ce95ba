// Shows the fields that the server has made from the schemas, and sends back what is typed in them.
import { button, el, fill, folded, form, openDialog, option, quiet, say, submit, worded } from "./kit.js";
import { complain, problemsView } from "./problems.js";
import { within } from "./suite.js";

const shapeOf = (fields) => within(fields).map((field) => `${field.id} ${field.control} ${field.choices.length}`);

const isShown = (field) => field.line || field.is_prominent;

function titleOf({ label, help, can_be_removed: isUsersOwn }) {
  const plain = help && !isUsersOwn && say(`label.${label}`);
  return plain ? [plain, " ", el("code", {}, label)] : label;
}

function grow(area) {
  area.style.height = "auto";
  if (area.scrollHeight) area.style.height = `${Math.min(area.scrollHeight + 2, 420)}px`;
}

export class FormView {
  node = el("div", { class: "form" });
  #shape = "";
  #controls = new Map();
  #places = new Map();
  #refused = new Map();
  #unfolded = new Set();
  #topic = "";

  /** `pick` is given the suite's parts, and gives those to show. */
  constructor(suite, pick, signal) {
    this.suite = suite;
    this.pick = pick;
    suite.draft.addEventListener("change", (event) => this.#update(event.detail), { signal });
    suite.addEventListener("inspect", () => this.#showProblems(), { signal });
    this.node.addEventListener("toggle", () => this.#growAll(), true);
    this.#update();
    requestAnimationFrame(() => this.#growAll());
  }

  #update(source) {
    const parts = this.suite.draft.state.form;
    if (!parts) {
      this.node.inert = this.#shape !== "";
      if (!this.#shape) fill(this.node, el("section", {}, quiet(say("form.broken"))));
      return;
    }
    this.node.inert = false;
    const fields = this.pick(parts);
    const shape = shapeOf(fields).join("\n");
    if (shape !== this.#shape) this.#draw(fields, source);
    this.#shape = shape;
    for (const field of within(fields)) {
      const control = this.#controls.get(field.id);
      if (!control || control.name === source?.name || control.value === field.text) continue;
      control.value = field.text;
      this.#refused.delete(field.id);
      if (field.text) this.#unfold(control);
    }
    this.#growAll();
    this.#showProblems();
  }

  #draw(fields, source) {
    const typing = this.node.contains(document.activeElement) && document.activeElement;
    this.#controls.clear();
    this.#places.clear();
    fill(
      this.node,
      fields.map((field) => this.#part(field)),
    );
    const same = typing && this.#controls.get(typing.name);
    if (!same) return;
    if (typing.name === source?.name && same.tagName === "TEXTAREA") {
      same.value = typing.value;
      same.setSelectionRange(typing.selectionStart, typing.selectionEnd);
    }
    this.#unfold(same);
    same.focus({ preventScroll: true });
  }

  #growAll() {
    for (const control of this.#controls.values()) if (control.tagName === "TEXTAREA") grow(control);
  }

  #unfold(node) {
    for (let fold = node.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }

  #showProblems() {
    for (const [id, place] of this.#places) {
      const problems = this.#refused.get(id) ?? this.suite.problems.filter((problem) => problem.field === id);
      if (problems.length && !place.hasChildNodes()) this.#unfold(place);
      fill(place, problemsView(problems));
      this.#controls.get(id)?.setAttribute(
        "aria-invalid",
        problems.some((problem) => !problem.is_warning),
      );
    }
  }

  focusOn(id) {
    const box = this.#places.get(id)?.closest(".field, .group, .part");
    if (!box) return;
    this.#unfold(this.#places.get(id));
    const controls = [...box.querySelectorAll("textarea, select")].filter((control) => control.checkVisibility());
    controls[0]?.focus({ preventScroll: true });
    box.scrollIntoView({ block: "center" });
    box.classList.add("sought");
  }

  #placeFor(field) {
    this.#places.set(field.id, el("div", { class: "problems" }));
    return this.#places.get(field.id);
  }

  #fold(id, title, content, isOpen = false) {
    const fold = folded(title, content);
    fold.open = isOpen || this.#unfolded.has(id);
    fold.addEventListener("toggle", () => this.#unfolded[fold.open ? "add" : "delete"](id));
    return fold;
  }

  #part(field) {
    const title = [say(`part.${field.label}`) ?? field.label, " ", el("code", {}, field.label)];
    if (!["list", "group", "kind"].includes(field.control)) {
      return el("section", { class: "part" }, this.#leaf(field, title));
    }
    const content = [quiet(worded(field.help)), this.#body(field)];
    const isOpen = Boolean(field.line) || ["target", "checks", "slos"].includes(field.label);
    return el("section", { class: "part" }, this.#fold(field.id, el("h2", {}, title), content, isOpen));
  }

  #field(field) {
    if (!["list", "group"].includes(field.control)) return this.#leaf(field, titleOf(field));
    const head = el("div", { class: "head" }, el("b", { dir: "auto" }, titleOf(field)), this.#remover(field));
    const help = field.help && quiet(worded(field.help));
    return el("div", { class: "group", role: "group", "aria-label": field.label }, head, help, this.#body(field));
  }

  #body(field) {
    const draw = (fields) => fields.map((child) => this.#field(child));
    if (field.control === "list") return [this.#placeFor(field), draw(field.children), this.#adder(field)];
    const rest = field.children.filter((child) => !isShown(child));
    const hasFew = field.children.length <= 4 && field.children.every((child) => !child.children.length);
    return [
      field.control === "kind" && this.#kind(field),
      this.#placeFor(field),
      draw(hasFew ? field.children : field.children.filter(isShown)),
      !hasFew && rest.length > 0 && this.#fold(`${field.id} more`, say("form.more"), draw(rest)),
    ];
  }

  #kind(field) {
    const chosen = field.choices.find((choice) => choice.value === field.text);
    const control = this.#control(field);
    control.setAttribute("aria-label", say("form.kind"));
    return el("div", { class: "field" }, control, chosen && quiet(worded(chosen.help)));
  }

  #leaf(field, title) {
    const notes = [worded(field.help), field.control === "lines" && ` ${say("form.lines")}`];
    if (field.example && !field.choices.length) notes.push(` ${say("form.example")}`, el("code", {}, field.example));
    const label = el("label", { for: `field${field.id}`, dir: "auto" }, title);
    return el(
      "div",
      { class: "field" },
      el("div", { class: "head" }, label, this.#remover(field)),
      this.#control(field),
      this.#placeFor(field),
      (field.help || field.example) && quiet(notes),
    );
  }

  #control(field) {
    const send = async () => {
      const details = { field: field.id, action: "set", text: control.value };
      if (control.tagName === "TEXTAREA") details.topic = this.#topic;
      try {
        await this.suite.draft.edit("edit_field", details, control);
        this.#refused.delete(field.id);
      } catch (error) {
        this.#refused.set(field.id, error.problems);
      }
      this.#showProblems();
    };
    const shared = { id: `field${field.id}`, name: field.id, focus: () => this.#enter(field) };
    const control = field.choices.length ? this.#select(field, shared, send) : this.#area(field, shared, send);
    control.value = field.text;
    this.#controls.set(field.id, control);
    return control;
  }

  #enter({ id }) {
    this.#topic = crypto.randomUUID();
    const around = within(this.suite.draft.state.form ?? []).filter((one) => one.line && id.startsWith(one.id));
    if (around.length) this.node.dispatchEvent(new CustomEvent("line", { detail: around.at(-1).line }));
  }

  #select(field, shared, change) {
    const values = new Set([...field.choices.map((choice) => choice.value), field.text].filter(Boolean));
    const shown = (value) => (field.control === "kind" ? say(`target.${value}`) : say(`choice.${value}`)) ?? value;
    const blank = field.default ? say("form.default", { value: shown(field.default) }) : "";
    return el(
      "select",
      { ...shared, change },
      option("", blank),
      [...values].map((value) => option(value, shown(value))),
    );
  }

  #area(field, shared, send) {
    const input = (event) => {
      grow(event.target);
      if (!event.isComposing) send();
    };
    const look = { rows: 1, dir: "auto", class: field.control, placeholder: field.default, spellcheck: "false" };
    return el("textarea", { ...shared, ...look, input, compositionend: send });
  }

  #remover(field) {
    const remove = () => this.suite.draft.edit("edit_field", { field: field.id, action: "remove" });
    const name = say("form.remove-one", { name: field.label });
    return field.can_be_removed && button(say("form.remove"), remove, { class: "link", "aria-label": name });
  }

  async #add(field, text) {
    try {
      await this.suite.draft.edit("edit_field", { field: field.id, action: "add", text });
    } catch (error) {
      return complain(error);
    }
    const grown = within(this.suite.draft.state.form).find((one) => one.id === field.id);
    this.focusOn(grown.children.at(-1).id);
  }

  #adder(field) {
    if (!field.takes_names) {
      const label = say(`form.add.${field.label}`);
      return button(`+ ${label}`, () => chooser(label, field.choices, (name) => this.#add(field, name)));
    }
    const hints = el(
      "datalist",
      { id: `hints${field.id}` },
      field.choices.map((choice) => option(choice.value)),
    );
    const label = say(`form.name.${field.label}`) ?? say("form.name");
    const name = el("input", { list: hints.id, required: true, placeholder: label, "aria-label": label });
    const add = submit(say("form.add"), { class: null });
    return form(() => this.#add(field, name.value), el("div", { class: "tools" }, name, hints, add));
  }
}

function chooser(title, choices, choose) {
  const entries = choices.map(({ value, help, example }) => {
    const click = () => {
      dialog.close();
      choose(value);
    };
    const content = [el("b", {}, value), el("span", {}, worded(help)), example !== value && el("code", {}, example)];
    return button(content, click, { class: "choice" });
  });
  const input = () => {
    const wanted = search.value.trim().toLowerCase();
    for (const entry of entries) entry.hidden = !entry.textContent.toLowerCase().includes(wanted);
  };
  const search = el("input", { type: "search", placeholder: say("find"), "aria-label": say("find"), input });
  const dialog = openDialog(title, search, el("div", { class: "choices" }, entries));
}
