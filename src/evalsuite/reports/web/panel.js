// The panel that opens over a list, for the item that the address names.
import { address, go, onAddress } from "./address.js";
import { button, byId, el, fill, quiet } from "./dom.js";
import { say } from "./words.js";

function stepper(list, item, step, label, sign) {
  const at = list.found.indexOf(item);
  const next = at >= 0 && list.found[at + step];
  const attributes = { id: `step${step}`, "aria-label": label, title: label, disabled: !next };
  return button(sign, () => go({ trial: next.key, view: "" }, { replace: true }), attributes);
}

function formatSwitch({ formatted }) {
  const change = () => go({ formatted: formatted ? "" : "1" }, { replace: true });
  return el(
    "label",
    { class: "switch" },
    el("input", { id: "formatted", type: "checkbox", checked: Boolean(formatted), change }),
    say("formatted"),
  );
}

/** `describe(item, address)` gives its `badge`, `title` and `content`, and whether it `isWide`. */
export function connectPanel(list, items, describe) {
  const dialog = byId("trial");
  const byKey = new Map(items.map((item) => [item.key, item]));
  let open;
  let cameFromList;

  function draw(keys) {
    const item = byKey.get(keys.trial);
    const { badge, title, content, isWide } = item
      ? describe(item, keys)
      : { title: keys.trial, content: quiet(say("not-here")) };
    const focused = dialog.contains(document.activeElement) && document.activeElement.id;
    const steps = [stepper(list, item, -1, say("previous"), "↑"), stepper(list, item, 1, say("next"), "↓")];
    const close = button(say("close"), () => dialog.close(), { id: "close", autofocus: true });
    const heading = el("h2", { id: "trial-title", dir: "auto" }, title);
    fill(
      dialog,
      el("div", { class: "head" }, badge, heading, el("div", { class: "tools" }, formatSwitch(keys), steps, close)),
      content,
    );
    dialog.classList.toggle("wide", Boolean(isWide));
    if (dialog.open) (byId(focused)?.disabled === false ? byId(focused) : close).focus({ preventScroll: true });
    else {
      cameFromList = !document.activeElement.closest("a") || byId("trials").contains(document.activeElement);
      dialog.showModal();
    }
    if (item !== open) dialog.scrollTop = 0;
    open = item;
  }

  dialog.addEventListener("click", (event) => {
    if (event.target === dialog && event.clientX < dialog.getBoundingClientRect().left) dialog.close();
  });
  dialog.addEventListener("close", () => {
    if (dialog.open) return;
    if (address().trial) go({ trial: "", view: "" });
    if (cameFromList) list.focusOn(open);
    open = undefined;
  });
  onAddress((keys) => (keys.trial ? draw(keys) : dialog.close()));
}
