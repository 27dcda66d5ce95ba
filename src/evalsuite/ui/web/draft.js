// One file as the server holds it. Edits go there in order, and "change" is announced once none is on its way.
import { ask, pulse } from "./server.js";

const busy = new Set();

export const allSent = () => Promise.all([...busy].map((draft) => draft.sent));

/** Whether something that was typed has yet to reach the server. */
export const isSending = () => [...busy].some((draft) => draft.hasEdits) || Boolean(document.querySelector(".editing"));

addEventListener("beforeunload", (event) => {
  if (isSending()) event.preventDefault();
});

export class Draft extends EventTarget {
  state = null;
  sent = Promise.resolve();
  #waiting = [];
  #version;

  constructor(view, signal) {
    super();
    this.view = view;
    const follow = () => {
      const stamp = pulse.stamps[view.file];
      // Rows must not move under a cell that is open. Its edit then meets the other change as a conflict.
      const isFree = !busy.has(this) && !isSending();
      if (this.state && stamp && stamp !== this.state.stamp && isFree) this.open().catch(() => {});
    };
    pulse.addEventListener("beat", follow, { signal });
  }

  get hasEdits() {
    return this.#waiting.some((call) => call.name !== "open_document");
  }

  open() {
    return this.#send("open_document", {});
  }

  undo(back) {
    return this.#send("undo", { back });
  }

  settle(keep) {
    return this.#send("settle", { keep, others_version: this.state.conflict.others_version });
  }

  /** `source` is the control that it came from, which need not be told of it. */
  edit(name, details, source) {
    const last = this.#waiting.length > 1 ? this.#waiting.at(-1) : null;
    if (last?.details.change?.cells && details.change?.cells) {
      last.details = { change: { ...details.change, cells: [...last.details.change.cells, ...details.change.cells] } };
      return last.done;
    }
    if (!(details.topic && last?.details.topic === details.topic)) return this.#send(name, details, source);
    last.details = details;
    return last.done;
  }

  #send(name, details, source) {
    const call = { name, details, source };
    this.#waiting.push(call);
    busy.add(this);
    call.done = this.sent.then(() => this.#make(call));
    this.sent = call.done.catch(() => {});
    return call.done;
  }

  async #make({ name, details, source }) {
    try {
      const state = await ask(name, { view: this.view, version: this.#version, ...details });
      // What was typed meanwhile was typed over the old version, and the server must know that.
      if (name === "open_document" && isSending() && this.#version) return;
      this.state = state;
      this.#version = state.version;
      if (this.#waiting.length === 1) this.dispatchEvent(new CustomEvent("change", { detail: source }));
    } catch (error) {
      if (error.is?.("changed-elsewhere")) this.open();
      throw error;
    } finally {
      this.#waiting.shift();
      if (!this.#waiting.length) busy.delete(this);
    }
  }
}
