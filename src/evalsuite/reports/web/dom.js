// Building the page. Users' text only ever enters it here, as text nodes.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** An attribute that is a function listens to the event of that name. One that is false or null is left out. */
export function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

export const fill = (node, ...children) => node.replaceChildren(...present(children));

export const button = (label, click, attributes = {}) => el("button", { type: "button", click, ...attributes }, label);

export const quiet = (...content) => el("p", { class: "quiet", dir: "auto" }, content);

export const folded = (title, ...content) => el("details", {}, el("summary", {}, title), content);

export function table(heads, rows, kind = "") {
  const head = el(
    "tr",
    {},
    heads.map((title) => el("th", {}, title)),
  );
  const body = rows.map((cells) =>
    el(
      "tr",
      {},
      cells.map((cell) => el("td", { dir: "auto" }, cell)),
    ),
  );
  return el("div", { class: "scroll", tabindex: 0 }, el("table", { class: kind }, head, body));
}
