// Turning a production record into a sample.
import { el, fill, form, labelled, linkTo, openDialog, option, quiet, remembered, say, submit, ticked } from "./kit.js";
import { attempt, problemsView } from "./problems.js";
import { ask } from "./server.js";

export async function openPromotion(suite, run, id) {
  const { suites } = await ask("list_suites");
  const owners = new Map(
    suites
      .filter((one) => one.file !== suite.file)
      .flatMap((one) =>
        one.sample_files.filter((file) => /\.(csv|xlsx|ya?ml)$/i.test(file)).map((file) => [file, one]),
      ),
  );
  const fresh = suite.file.replace(/[^/]*$/, "promoted.csv");
  const options = [...new Set([...owners.keys(), fresh])].map((one) =>
    option(one, owners.has(one) ? `${owners.get(one).name} · ${one}` : one, one === remembered("promote-to")),
  );
  const file = el("select", {}, options);
  const mask = el("input", { type: "checkbox", checked: true });
  const [add, place] = [submit(say("promote.add")), el("div", {})];

  async function promote() {
    const done = await ask("promote_record", { run, id, file: file.value, mask: mask.checked });
    remembered("promote-to", file.value);
    if (!done.promoted.length) return fill(place, quiet(say(done.duplicates ? "promote.known" : "promote.no-input")));
    const owner = owners.get(file.value)?.file;
    const link = owner && linkTo({ suite: owner, tab: "samples", file: file.value, line: Number.MAX_SAFE_INTEGER });
    fill(
      content,
      el("p", {}, say(owner ? "promote.added" : "promote.added-loose", { file: file.value })),
      problemsView(done.warnings.map((warning) => ({ ...warning, is_warning: true }))),
      link && el("a", { href: link, click: () => dialog.close() }, say("promote.fill-in")),
    );
  }

  const fields = [labelled(say("promote.to"), file), ticked(mask, say("promote.mask")), place, add];
  const content = form(() => attempt(add, place, promote), fields);
  const dialog = openDialog(say("action.promote"), content);
}
