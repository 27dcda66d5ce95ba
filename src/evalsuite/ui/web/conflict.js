// Both versions of a file that was changed here and on disk.
import { button, diffView, el, fill, primary, quiet, say } from "./kit.js";

export function conflictView(draft, signal) {
  const node = el("section", { class: "banner error conflict", role: "alert" });
  const side = (title, diff) => el("div", {}, el("h3", {}, title), diffView(diff));
  const keep = (which) => () => draft.settle(which);

  function draw() {
    const { conflict } = draft.state;
    node.hidden = !conflict;
    if (!conflict) return fill(node);
    fill(
      node,
      el("h2", {}, say("conflict.title", draft.view)),
      quiet(say("conflict.help")),
      el(
        "div",
        { class: "pair" },
        side(say("conflict.mine"), conflict.mine),
        side(say("conflict.others"), conflict.others),
      ),
      el(
        "div",
        { class: "tools" },
        conflict.can_merge && primary(say("conflict.keep-both"), keep("both")),
        button(say("conflict.keep-mine"), keep("mine")),
        button(say("conflict.keep-others"), keep("others")),
      ),
    );
  }

  draft.addEventListener("change", draw, { signal });
  draw();
  return node;
}
