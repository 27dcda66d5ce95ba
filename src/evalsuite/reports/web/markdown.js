// An answer's Markdown as elements. The library only splits it into tokens: HTML stays text, and no link or image is live.
import { el } from "./dom.js";
import { say } from "./words.js";

const WRAPPERS = { paragraph: "p", blockquote: "blockquote", strong: "strong", em: "em", del: "del" };

const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&nbsp;": "\u00a0" };

const withEntitiesRead = (text) => text.replace(/&#?\w+;/g, (entity) => ENTITIES[entity] ?? entity);

function nodeOf(token, mark) {
  const inside = (part) =>
    part.tokens ? part.tokens.map((child) => nodeOf(child, mark)) : mark(withEntitiesRead(part.text ?? ""));
  const row = (tag, cells) =>
    el(
      "tr",
      {},
      cells.map((cell) => el(tag, {}, inside(cell))),
    );
  if (Object.hasOwn(WRAPPERS, token.type)) return el(WRAPPERS[token.type], {}, inside(token));
  switch (token.type) {
    case "heading":
      return el("p", { class: "heading" }, inside(token));
    case "list":
      return el(
        token.ordered ? "ol" : "ul",
        { start: token.ordered && token.start },
        token.items.map((item) => el("li", {}, inside(item))),
      );
    case "table":
      return el(
        "div",
        { class: "scroll", tabindex: 0 },
        el(
          "table",
          {},
          row("th", token.header),
          token.rows.map((cells) => row("td", cells)),
        ),
      );
    case "code":
      return el("pre", {}, mark(token.text));
    case "codespan":
      return el("code", {}, mark(token.text));
    case "link":
      return [
        el("u", {}, inside(token)),
        token.href !== token.text && el("span", { class: "quiet" }, " (", mark(token.href), ")"),
      ];
    case "image":
      return el("span", { class: "quiet" }, say("unshown-image"), " ", mark(`${token.text} (${token.href})`));
    case "br":
    case "hr":
      return el(token.type, {});
    case "space":
      return "";
    case "text":
    case "escape":
      return inside(token);
    default:
      return mark(token.raw);
  }
}

export function formatted(source, mark) {
  try {
    return el(
      "div",
      { class: "formatted" },
      marked.lexer(source, { gfm: true, breaks: true }).map((token) => nodeOf(token, mark)),
    );
  } catch {
    return mark(source); // nested more deeply than the browser can follow
  }
}
