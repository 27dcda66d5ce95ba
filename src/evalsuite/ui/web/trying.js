// Asking the agent one question, and giving it the keys that it needs.
import { allSent } from "./draft.js";
import { button, el, fill, folded, form, labelled, openDialog, option, quiet, say, submit, worded } from "./kit.js";
import { attempt, notify } from "./problems.js";
import { ask } from "./server.js";

export function tryPanel(suite) {
  const question = el("input", {
    required: true,
    dir: "auto",
    placeholder: say("try.hint"),
    "aria-label": say("try.hint"),
  });
  const send = submit(say("try.ask"));
  const result = el("div", { "aria-live": "polite" });
  const stop = button(say("stop"), () => ask("stop_trying", { suite: suite.file }));

  async function askAgent() {
    fill(result, el("div", { class: "tools" }, quiet(say("try.waiting")), stop));
    await allSent();
    const { answers, error, advice, details } = await ask("try_agent", { suite: suite.file, texts: [question.value] });
    fill(
      result,
      error
        ? el("div", { class: "message error", dir: "auto" }, error)
        : el("div", { class: "message assistant", dir: "auto" }, answers[0] || quiet(say("try.empty"))),
      advice.map((text) => el("div", { class: "message" }, worded(text))),
      folded(say("try.details"), el("pre", {}, details)),
    );
  }

  const keys = button(say("keys.title"), () => openKeys(suite), { class: "link" });
  return el(
    "section",
    { class: "panel" },
    el("div", { class: "head" }, el("h2", {}, say("try.title")), keys),
    form(() => attempt(send, result, askAgent, suite.goTo), el("div", { class: "tools wide" }, question, send)),
    result,
  );
}

export function openKeys(suite) {
  const written = suite.draft.state.text.replace(/^\s*#.*/gm, "");
  const names = new Set([...[...written.matchAll(/\$\{(\w+)/g)].map((found) => found[1]), "OPENAI_API_KEY"]);
  const hints = [...names, "ANTHROPIC_API_KEY", "GEMINI_API_KEY"].map((one) => option(one));
  const name = el("input", { list: "keys", required: true, value: [...names][0] });
  const value = el("input", { type: "password", required: true, autocomplete: "off", autofocus: true });
  const [keep, place] = [submit(say("keys.keep")), el("div", {})];

  async function store() {
    await ask("set_key", { suite: suite.file, name: name.value, value: value.value });
    dialog.close();
    notify(say("keys.kept", { name: name.value }));
    suite.dispatchEvent(new Event("key"));
    suite.inspect();
  }

  const fields = [labelled(say("form.name"), name), labelled(say("keys.value"), value)];
  const content = [quiet(say("keys.help")), fields, el("datalist", { id: "keys" }, hints), place, keep];
  const dialog = openDialog(
    say("keys.title"),
    form(() => attempt(keep, place, store), content),
  );
}
