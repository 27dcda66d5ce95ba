// What has changed since the last commit, and committing some of it.
import { badge, button, diffView, el, folded, form, labelled, quiet, say, submit, ticked, visit } from "./kit.js";
import { attempt, notify } from "./problems.js";
import { ask, pulse } from "./server.js";

function fileView({ file, kind, diff, has_a_key: hasKey }, box) {
  const name = ticked(box, el("b", { dir: "auto" }, file));
  const lines = diff && folded(say("changes.lines"), diffView(diff));
  if (lines) lines.open = kind === "changed";
  return el(
    "section",
    {},
    el("div", { class: "tools" }, name, quiet(say(`changes.${kind}`)), hasKey && badge("fail", say("changes.key"))),
    lines || quiet(say("changes.no-diff")),
  );
}

function commitForm({ files, more, branch, knows_author: knowsAuthor }) {
  const boxes = files.map((one) =>
    el("input", { type: "checkbox", value: one.file, checked: one.is_ours && !one.has_a_key }),
  );
  const [message, name] = [0, 1].map(() => el("input", { required: true, dir: "auto" }));
  const email = el("input", { required: true, type: "email" });
  const [send, place] = [submit(say("changes.commit")), el("div", {})];

  async function commit() {
    const chosen = boxes.filter((box) => box.checked).map((box) => box.value);
    const made = await ask("commit", { files: chosen, message: message.value, name: name.value, email: email.value });
    notify(say("changes.committed", { commit: made }));
    visit(location.hash);
  }

  const author = !knowsAuthor && [labelled(say("changes.name"), name), labelled(say("changes.email"), email)];
  const help = say("changes.help", { branch: branch || "HEAD" });
  return form(
    () => attempt(send, place, commit),
    el("section", {}, labelled(say("changes.message"), message, help), author, place, send),
    files.map((one, at) => fileView(one, boxes[at])),
    more > 0 && quiet(say("changes.more", { more })),
  );
}

export async function changesPage() {
  const found = await ask("list_changes");
  const absence = el("section", { class: "empty" }, say(found.is_repository ? "changes.none" : "changes.no-git"));
  const discard = (file) => ask("discard", { file }).then(() => visit(location.hash));
  const unsaved = pulse.unsaved.map((file) =>
    el(
      "p",
      { class: "tools" },
      el("b", {}, file),
      button(say("changes.discard"), () => discard(file), { class: "link" }),
    ),
  );
  return el(
    "div",
    { class: "page changes" },
    el("h1", {}, say("changes.title")),
    pulse.unsaved.length > 0 && el("section", { class: "banner error" }, say("changes.unsaved"), unsaved),
    found.files.length ? commitForm(found) : absence,
  );
}
