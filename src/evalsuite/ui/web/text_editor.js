// A file as text. Undo is the server's, which also knows of the edits that were made in a form or a grid.
import { byId, el } from "./kit.js";
import {
  classHighlighter,
  EditorView,
  highlightActiveLine,
  indentLess,
  indentMore,
  keymap,
  lineNumbers,
  setDiagnostics,
  standardKeymap,
  syntaxHighlighting,
  yaml,
} from "./vendor/codemirror.js";

const SAME_THOUGHT_MS = 1500;
const INDENTING = [
  { key: "Mod-]", run: indentMore },
  { key: "Mod-[", run: indentLess },
];

function smallestChange(before, after) {
  let from = 0;
  let shared = 0;
  const most = Math.min(before.length, after.length);
  while (from < most && before[from] === after[from]) from += 1;
  while (from + shared < most && before.at(-1 - shared) === after.at(-1 - shared)) shared += 1;
  return { from, to: before.length - shared, insert: after.slice(from, after.length - shared) };
}

export class TextEditor {
  node = el("div", { class: "text-editor" });
  #topic;
  #lastTyped = 0;

  constructor(suite, draft, signal) {
    const { file } = draft.view;
    const typed = (update) => {
      if (update.docChanged && !update.transactions.some((one) => one.isUserEvent("remote"))) this.#send(draft);
    };
    this.view = new EditorView({
      doc: draft.state.text,
      parent: this.node,
      root: document,
      extensions: [
        EditorView.cspNonce.of(byId("nonce").content),
        EditorView.contentAttributes.of({ "aria-label": file, tabindex: "0" }),
        EditorView.updateListener.of(typed),
        lineNumbers(),
        highlightActiveLine(),
        keymap.of([...standardKeymap, ...INDENTING]),
        /\.ya?ml$/i.test(file) ? [yaml(), syntaxHighlighting(classHighlighter)] : EditorView.lineWrapping,
      ],
    });
    draft.addEventListener("change", (event) => event.detail !== this && this.#show(draft.state.text), { signal });
    const mark = () => this.#mark(suite.problems.filter((problem) => problem.file === file));
    suite.addEventListener("inspect", () => !suite.isInspecting && mark(), { signal });
    // The panel above it grows with what it has to say.
    new ResizeObserver(() => this.#keepInSight()).observe(this.node);
    signal.addEventListener("abort", () => this.view.destroy());
    mark();
  }

  #send(draft) {
    if (Date.now() - this.#lastTyped > SAME_THOUGHT_MS) this.#topic = crypto.randomUUID();
    this.#lastTyped = Date.now();
    draft.edit("edit_text", { text: this.view.state.doc.toString(), topic: this.#topic }, this);
  }

  #show(text) {
    const shown = this.view.state.doc.toString();
    if (shown === text) return;
    const changes = smallestChange(shown, text);
    const selection = { anchor: changes.from + changes.insert.length };
    this.view.dispatch({ changes, selection, userEvent: "remote", scrollIntoView: this.view.hasFocus });
    this.#keepInSight();
  }

  #keepInSight() {
    const { from } = this.view.state.doc.lineAt(this.view.state.selection.main.head);
    if (from && !this.view.hasFocus) this.view.dispatch({ effects: EditorView.scrollIntoView(from, { y: "center" }) });
  }

  #line(number) {
    const { doc } = this.view.state;
    return doc.line(Math.min(Math.max(number, 1), doc.lines));
  }

  #mark(problems) {
    const diagnostics = problems.map(({ line, message, fix, is_warning: isWarning }) => {
      const { from, to, text } = this.#line(line);
      const severity = isWarning ? "warning" : "error";
      return { from: from + text.length - text.trimStart().length, to, severity, message: `${message} ${fix}` };
    });
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }

  showLine(number) {
    const { from } = this.#line(number);
    this.view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
  }
}
