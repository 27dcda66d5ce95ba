// Calls of the server, and the pulse that tells of what changes there.
import { byId, remembered, say } from "./kit.js";

export class Refusal extends Error {
  constructor(problems) {
    super(problems[0].message);
    this.problems = problems;
  }

  is(code) {
    return this.problems.some((problem) => problem.code === code);
  }
}

export async function ask(name, details = {}) {
  const body = JSON.stringify(details, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  const response = await fetch(`/calls/${name}`, {
    method: "POST",
    body,
    headers: { "X-Token": remembered("token") },
  }).catch(() => null);
  const isOffline = !response || response.status === 403;
  Object.assign(byId("offline"), { hidden: !isOffline, textContent: isOffline ? say("offline") : "" });
  if (isOffline) throw new Refusal([{ code: "offline", message: say("offline") }]);
  if (!response.ok) throw new Refusal([{ code: "too-large", message: say("too-large") }]);
  const reply = await response.json();
  if (reply.problems) throw new Refusal(reply.problems);
  return reply.result;
}

const IDLE_MS = 1000;
const RUNNING_MS = 250;

class Pulse extends EventTarget {
  stamps = {};
  unsaved = [];
  jobs = {};
  /** The files whose stamps are wanted. */
  files = [];
  #timer;
  #beats = 0;

  /** What a reply says of its own file need not wait for the next beat. */
  note(file, isUnsaved) {
    if (this.unsaved.includes(file) === isUnsaved) return;
    this.unsaved = isUnsaved ? [...this.unsaved, file] : this.unsaved.filter((other) => other !== file);
  }

  async beat() {
    const number = ++this.#beats;
    clearTimeout(this.#timer);
    const found = await ask("pulse", { files: this.files }).catch(() => null);
    if (number !== this.#beats) return;
    if (found) {
      Object.assign(this, found);
      this.dispatchEvent(new Event("beat"));
    }
    const isRunning = Object.values(this.jobs).some((job) => job.is_running);
    this.#timer = setTimeout(() => this.beat(), isRunning ? RUNNING_MS : IDLE_MS);
  }
}

export const pulse = new Pulse();
