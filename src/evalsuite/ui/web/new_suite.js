// A new suite, from an example, a workbook or a cURL command.
import {
  el,
  fill,
  form,
  labelled,
  linkTo,
  openDialog,
  option,
  primary,
  quiet,
  say,
  submit,
  ticked,
  visit,
  worded,
} from "./kit.js";
import { attempt } from "./problems.js";
import { ask } from "./server.js";

const STARTERS = ["chatbot", "tool-agent", "retrieval", "support-desk", "production"];

const uploadOf = (file) =>
  new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.replace(/^.*?(,|$)/, "") });
    reader.readAsDataURL(file);
  });

function freeFolder(suites) {
  const isTaken = (name) => suites.some((suite) => suite.file.startsWith(`${name}/`));
  let number = 1;
  const named = () => (number > 1 ? `evals-${number}` : "evals");
  while (isTaken(named())) number += 1;
  return named();
}

export function openNewSuite(suites) {
  const starter = el(
    "select",
    {},
    STARTERS.map((name) => option(name, say(`new.starter.${name}`))),
  );
  const table = el("input", { type: "file", accept: ".xlsx,.xlsm,.csv,.tsv" });
  const curl = el("textarea", { rows: 6, class: "yaml", spellcheck: "false", placeholder: "curl https://…" });
  const folder = el("input", { required: true, value: freeFolder(suites) });
  const fields = {
    starter: labelled(say("new.example"), starter, say("new.example-help")),
    table: labelled(say("new.workbook"), table, say("new.workbook-help")),
    curl: labelled(say("new.curl"), curl, say("new.curl-help")),
  };
  let way;

  function choose(name) {
    way = name;
    for (const [key, field] of Object.entries(fields)) field.hidden = key !== way;
    fields.curl.hidden = way === "starter";
    fields.curl.firstChild.textContent = say(way === "table" ? "new.curl-optional" : "new.curl");
    table.required = way === "table";
  }

  const ways = Object.keys(fields).map((name) => {
    const radio = el("input", { type: "radio", name: "way", checked: name === "starter", change: () => choose(name) });
    return ticked(radio, say(`new.from.${name}`));
  });
  const [make, place] = [submit(say("new.make")), el("div", {})];

  async function create() {
    const given = way === "starter" ? { starter: starter.value } : { curl: curl.value };
    if (way === "table") given.table = await uploadOf(table.files[0]);
    const { suite, notes } = await ask("make_suite", { folder: folder.value, ...given });
    visit(linkTo({ suite, tab: way === "curl" ? "agent" : "samples" }));
    if (!notes.length) return dialog.close();
    const done = primary(say("close"), () => dialog.close());
    fill(
      content,
      quiet(say("new.notes")),
      el(
        "ul",
        {},
        notes.map((note) => el("li", {}, worded(note))),
      ),
      done,
    );
    done.focus();
  }

  const content = form(
    () => attempt(make, place, create),
    el("div", { class: "tools" }, ways),
    Object.values(fields),
    labelled(say("new.folder"), folder),
    place,
    make,
  );
  choose("starter");
  const dialog = openDialog(say("new.title"), content);
}
