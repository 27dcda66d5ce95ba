// Marking answers by keyboard. The judge's verdict on an answer comes only in reply to its mark.
import { badge, button, el, fill, folded, labelled, option, primary, quiet, remembered, say, visit } from "./kit.js";
import { complain, problemsView } from "./problems.js";
import { openRunDialog } from "./run_dialog.js";
import { nameOf } from "./runs_tab.js";
import { ask } from "./server.js";

const empty = (...content) => ({ node: el("div", { class: "column" }, el("section", { class: "empty" }, content)) });

const part = (title, text, kind = "") =>
  text && [el("h3", {}, title), el("div", { class: `message ${kind}`, dir: "auto" }, text)];

export async function reviewTab(suite, keys, signal) {
  const runs = (await ask("list_runs", { suite: suite.file })).filter((one) => one.state === "finished");
  const run = runs.find((one) => one.folder === keys.run) ?? runs[0];
  if (!run) return empty(say("runs.none"));
  const queue = await ask("review_queue", { suite: suite.file, run: run.folder }).catch((error) => error);
  const setUp = async (addsCheck) => {
    await suite.ensure("/reviews", "reviews.csv");
    if (addsCheck) {
      const isThere = suite.part("checks")?.children.some((check) => check.label === "review");
      if (!isThere) await suite.draft.edit("edit_field", { field: "/checks", action: "add", text: "review" });
      return openRunDialog(suite, { rescore: run.batch }, say("review.regrade"));
    }
    await suite.save();
    visit(location.hash);
  };
  if (queue.is?.("nothing-to-review")) {
    return empty(
      el("p", {}, say("review.nothing")),
      primary(say("review.add-check"), () => setUp(true)),
    );
  }
  if (queue.is?.("no-reviews")) {
    return empty(
      el("p", {}, say("review.no-file")),
      primary(say("review.add-file"), () => setUp(false)),
    );
  }
  return queue.problems ? empty(problemsView(queue.problems, suite.goTo)) : new Review(suite, runs, run, queue, signal);
}

class Review {
  #card = el("section", { class: "card", tabindex: 0, "aria-label": say("tab.review") });
  #last = el("div", { "aria-live": "polite" });
  #agreement = el("div", {});
  #note = el("input", { dir: "auto", placeholder: say("review.note"), "aria-label": say("review.note") });
  #marked = [];
  #sent = Promise.resolve();

  constructor(suite, runs, run, queue, signal) {
    this.about = { suite: suite.file, run: run.folder };
    this.queue = queue;
    this.reviewer = el("input", { value: remembered("reviewer") ?? queue.reviewer, dir: "auto" });
    this.reviewer.addEventListener("change", () => remembered("reviewer", this.reviewer.value));
    const change = (event) => visit(suite.link("review", { run: event.target.value }));
    const options = runs.map((one) => option(one.folder, nameOf(one), one === run));
    const regrade = () => this.#sent.then(() => openRunDialog(suite, { rescore: run.batch }, say("review.regrade")));
    const side = [
      el(
        "section",
        {},
        labelled(say("runs.which"), el("select", { change }, options)),
        labelled(say("review.reviewer"), this.reviewer),
      ),
      el("section", {}, el("h2", {}, say("review.agreement")), this.#agreement, this.#last),
      el("section", {}, quiet(say("review.regrade-help")), button(say("review.regrade"), regrade)),
    ];
    this.node = el("div", { class: "split review" }, this.#card, el("div", { class: "beside" }, side));
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
    this.#draw();
    this.#showAgreement();
  }

  shown() {
    this.#card.focus();
  }

  #onKey(event) {
    const { target, key, code } = event;
    if (target === this.#note && !event.isComposing && ["Enter", "Escape"].includes(key)) return this.shown();
    const isHeld = event.repeat || event.ctrlKey || event.metaKey || event.altKey;
    if (isHeld || target.closest("input, select, textarea, dialog")) return;
    // A Chinese input method gives no letter, but still tells which key it was.
    const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : code.replace("Key", "");
    const act = this.#actions[letter];
    if (!act) return;
    event.preventDefault();
    act();
  }

  #actions = {
    P: () => this.#mark(true),
    F: () => this.#mark(false),
    S: () => this.#skip(),
    N: () => this.#note.focus(),
    U: () => this.#unmark(),
  };

  #draw() {
    const { questions, waiting } = this.queue;
    const key = (letter, label, attributes) =>
      button([label, " ", el("kbd", {}, letter)], this.#actions[letter], attributes);
    const back = key("U", say("undo"), { disabled: !this.#marked.length });
    this.#note.value = "";
    if (!questions.length) return fill(this.#card, el("h2", {}, say(waiting ? "checking" : "review.done")), back);
    const { id, check, question, answer, reference, context, criterion } = questions[0];
    fill(
      this.#card,
      el(
        "div",
        { class: "head" },
        el("h2", { dir: "auto" }, `${id} · ${check}`),
        quiet(say("review.left", { waiting })),
      ),
      el(
        "div",
        { class: "reading", tabindex: 0 },
        part(say("review.question"), question),
        part(say("review.answer"), answer || say("try.empty"), "assistant"),
        part(say("review.criterion"), criterion),
        part(say("expected"), reference),
        context && folded(say("context"), el("div", { class: "message", dir: "auto" }, context)),
      ),
      el(
        "div",
        { class: "tools wide" },
        key("P", say("review.pass"), { class: "verdict pass" }),
        key("F", say("review.fail"), { class: "verdict fail" }),
        this.#note,
        key("S", say("review.skip")),
        back,
      ),
    );
  }

  #redraw() {
    this.#draw();
    this.shown();
  }

  #inTurn(work) {
    this.#sent = this.#sent.then(work).catch(complain);
  }

  #skip() {
    this.queue.questions.push(...this.queue.questions.splice(0, 1));
    this.#redraw();
  }

  #putBack(question) {
    this.queue.questions.unshift(question);
    this.queue.waiting += 1;
    this.#redraw();
  }

  #mark(passed) {
    const question = this.queue.questions.shift();
    if (!question) return;
    const { id, trial, check } = question;
    const mark = { ...this.about, id, trial, check, passed, reviewer: this.reviewer.value, note: this.#note.value };
    this.queue.waiting -= 1;
    this.#marked.push(question);
    this.#redraw();
    this.#inTurn(async () => {
      const judged = await ask("mark_answer", mark).catch((error) => {
        this.#marked = this.#marked.filter((one) => one !== question);
        this.#putBack(question);
        throw error;
      });
      question.receipt = judged.receipt;
      const verdicts = [say("review.you"), badge(passed ? "pass" : "fail"), say("review.judge")];
      const both = judged.verdict && el("p", { class: "tools" }, verdicts, badge(judged.verdict));
      fill(this.#last, both && [el("h3", {}, say("review.last", { id })), both, quiet(judged.reason)]);
      if (!this.queue.questions.length && this.queue.waiting && question === this.#marked.at(-1)) {
        this.queue = await ask("review_queue", this.about);
        this.#redraw();
      }
      if (question === this.#marked.at(-1)) this.#showAgreement();
    });
  }

  #unmark() {
    const question = this.#marked.pop();
    if (!question) return;
    this.#inTurn(async () => {
      await ask("unmark", { receipt: question.receipt });
      this.#putBack(question);
      fill(this.#last);
      this.#showAgreement();
    });
  }

  async #showAgreement() {
    const found = await ask("agreements", this.about);
    const views = found.map((one) => [
      el("p", {}, el("b", { class: "figure" }, one.text), " ", say("review.agrees", one)),
      el("progress", { value: one.rate ?? 0, "aria-label": one.check }),
      quiet(one.summary),
    ]);
    fill(this.#agreement, found.length ? views : quiet(say("review.no-agreement")));
  }
}
