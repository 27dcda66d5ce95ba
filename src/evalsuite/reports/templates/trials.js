// The table of trials and the panel for one. Users' text only ever enters the page as text nodes.
"use strict";
const byId = (id) => document.getElementById(id);
const MARKS = { pass: "✓", fail: "✗", error: "!", skipped: "–" };
const FILTERS = ["search", "show", "check", "tag"];
const PAGE = 50;
const marked = JSON.parse(byId("marked").textContent);
const sets = { newly: new Set(marked.newly), flaky: new Set(marked.flaky) };
const successes = new Set(marked.successes.map((status) => status.toLowerCase()));
const say = (key, values) => marked.words[key]?.replace(/\{(\w+)\}/g, (_, name) => values[name]);
let trials = [];
let limit = PAGE;

function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(3).filter((child) => child || child === 0));
  return node;
}
const text = (value, indent) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value, null, indent));
// A plugin's details may hold anything under any key.
const listed = (value) => (Array.isArray(value) ? value : []);
const badge = (status, label) => el("span", { class: `badge ${status}` }, `${MARKS[status]} ${label || marked.statuses[status]}`);
const spoken = (content) => (Array.isArray(content) ? content.map((part) => part.text || "").join("") : text(content));
const linkTo = (trial) => `#trial=${encodeURIComponent(trial.id)}/${trial.trial}`;
const nameOf = (trial) => trial.id + (marked.repeats > 1 ? ` #${trial.trial}` : "");
const folded = (title, ...content) => el("details", {}, el("summary", {}, title), content);
const table = (heads, rows, kind) =>
  el("table", { class: kind || "" }, el("tr", {}, heads.map((head) => el("th", {}, head))),
    rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", { dir: "auto" }, cell)))));
const unsuccessful = (trial) => "status" in trial.transcript && !successes.has(trial.transcript.status.toLowerCase());

function question(trial) {
  const asked = trial.input ?? trial.turn_inputs?.[0] ?? trial.transcript.messages?.find((m) => m.role === "user")?.content;
  return Array.isArray(asked) && asked[0]?.role ? spoken(asked.at(-1).content) : Array.isArray(asked) && asked[0]?.type ? spoken(asked) : text(asked);
}

function why(trial) {
  const objections = trial.checks.filter((check) => check.status === "fail" || check.status === "error");
  const said = objections.filter((check) => !trial.error || check.status === "fail").map((check) => `${check.name}: ${check.reason}`);
  return [...said, trial.error].filter(Boolean).join("; ");
}

function matches(trial, { search, show, check, tag }) {
  if (show in sets ? !sets[show].has(trial.id) : show === "unsuccessful" ? !unsuccessful(trial) : show && trial.status !== show) return false;
  if (check && !trial.checks.some((c) => c.name === check && (c.status === "fail" || c.status === "error"))) return false;
  if (tag && !trial.tags?.includes(tag)) return false;
  if (!search) return true;
  trial.words ??= [trial.id, question(trial), trial.transcript.output, trial.transcript.status, why(trial)].join("\n").toLowerCase();
  return trial.words.includes(search.toLowerCase());
}

function outcome(trial) {
  const logged = trial.status === "skipped" && trial.transcript.status;
  return logged ? badge(unsuccessful(trial) ? "fail" : "pass", unsuccessful(trial) ? say("failed") : say("ok")) : badge(trial.status);
}

function signals({ status, ttft_ms: first, unsplit_tokens: unsplit, latency_ms: ms, cost_usd: cost, input_tokens: sent, output_tokens: written, cut_short: cut }) {
  const time = (ms) => (ms < 1000 ? `${+ms.toPrecision(3)} ms` : `${(ms / 1000).toFixed(2)} s`);
  const tokens = (sent ?? written ?? unsplit) != null && say("tokens", { tokens: unsplit ?? (sent || 0) + (written || 0) });
  const wait = first != null && say("first-text", { time: time(first) });
  return [cut || status, ms != null && time(ms), wait, cost != null && `$${+cost.toPrecision(3)}`, tokens].filter(Boolean).join(" · ");
}

function drawRows() {
  const wanted = Object.fromEntries(FILTERS.map((id) => [id, byId(id).value]));
  const found = trials.filter((trial) => matches(trial, wanted));
  const cell = (content) => el("td", {}, el("div", { dir: "auto" }, typeof content === "string" ? content.slice(0, 300) : content));
  byId("rows").replaceChildren(...found.slice(0, limit).map((trial) => {
    const row = el("tr", {}, el("td", {}, outcome(trial)), cell(el("a", { href: linkTo(trial) }, nameOf(trial))),
      cell(question(trial)), cell(trial.transcript.output), cell(why(trial) || (trial.checks.length ? "" : signals(trial.transcript))));
    row.onclick = () => { if (!String(getSelection())) location.hash = linkTo(trial); };
    return row;
  }));
  byId("matching").textContent = say("shown", { shown: Math.min(limit, found.length).toLocaleString(), found: found.length.toLocaleString() });
  byId("more").hidden = found.length <= limit;
}

function sorted(value) {
  if (Array.isArray(value)) return value.map(sorted);
  return value && typeof value === "object" ? Object.entries(value).sort().map(([key, item]) => [key, sorted(item)]) : value;
}

// A call's arguments, with those marked that differ from `other`.
function callView(call, other) {
  const given = call.arguments;
  if (!given || typeof given !== "object") return el("pre", {}, el("b", {}, call.name), given ? ` ${given}` : "");
  return el("pre", {}, el("b", {}, call.name), Object.entries(given).map(([key, value]) => {
    const line = `${key}: ${JSON.stringify(value)}`;
    const differs = other?.(key) && JSON.stringify(sorted(other(key)[key])) !== JSON.stringify(sorted(value));
    return ["\n  ", differs ? el("mark", {}, line) : line];
  }));
}

function callsView(trial) {
  const expected = trial.expected_tool_calls, actual = trial.transcript.tool_calls;
  const result = (call) => (call.error ? el("p", {}, badge("error"), ` ${call.error}`) : call.result != null && folded(say("result"), el("pre", {}, text(call.result, 1))));
  if (!expected || !actual) return actual?.length > 0 && table([say("called")], actual.map((call) => [[callView(call), result(call)]]));
  const graded = trial.checks.find((check) => !check.turn && Array.isArray(check.details?.pairs) && check.details.pairs.every(Array.isArray));
  const pairs = new Map(graded?.details.pairs), used = new Set(pairs.values());
  const rows = expected.map((wanted, index) => {
    if (pairs.has(index)) return [badge("pass", say("match")), callView(wanted), [callView(actual[pairs.get(index)]), result(actual[pairs.get(index)])]];
    const near = actual.findIndex((call, at) => !used.has(at) && call.name.toLowerCase() === wanted.name.toLowerCase());
    if (near < 0) return [badge("fail", say("missing")), callView(wanted), say("not-called")];
    used.add(near);
    const asked = wanted.arguments || {};
    return [graded && badge("fail", say("differs")), callView(wanted, () => actual[near].arguments), [callView(actual[near], (key) => key in asked && asked), result(actual[near])]];
  });
  actual.forEach((call, at) => used.has(at) || rows.push([badge("skipped", say("extra")), "", [callView(call), result(call)]]));
  return rows.length > 0 && table(["", say("expected"), say("actual")], rows, "calls");
}

// The checks say which words of the answer they objected to, as the answer wrote them.
function withMarks(words, trial) {
  const marks = trial.checks.flatMap((check) => (check.status === "fail" ? listed(check.details?.marked) : [])).filter((mark) => typeof mark === "string" && mark);
  if (!marks.length) return words;
  const escaped = marks.sort((a, b) => b.length - a.length).map((mark) => mark.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return words.split(new RegExp(`(${escaped.join("|")})`)).map((piece, at) => (at % 2 ? el("mark", {}, piece) : piece));
}

function conversationView(trial) {
  const { messages = [], output } = trial.transcript;
  const asked = Array.isArray(trial.input) && trial.input[0]?.role ? trial.input : [{ role: "user", content: trial.input }];
  const all = [...(messages.some((m) => m.role === "user") || trial.input == null ? [] : asked), ...messages];
  if (output != null && !messages.some((m) => m.role === "assistant" && spoken(m.content) === output)) all.push({ role: "assistant", content: output });
  return all.map((message) => {
    const parts = Array.isArray(message.content) ? message.content : [];
    const images = parts.map((part) => part.image_url?.url).filter(Boolean)
      .map((url) => (/^data:image\/[\w+]+;base64,[\w+/=]+$/.test(url) ? el("img", { src: url, alt: say("image") }) : say("unshown-image")));
    const words = spoken(message.content), long = words.length > 400 && (message.role === "system" || message.role === "tool");
    const body = el("div", { dir: "auto" }, (message.role === "assistant" && words ? withMarks(words, trial) : words) || (message.tool_calls || images.length ? "" : say("empty")), images);
    const calls = (message.tool_calls || []).map((call) => el("pre", {}, `→ ${call.function?.name}(${text(call.function?.arguments)})`));
    return el("div", { class: `message ${message.error ? "error" : message.role === "assistant" ? "assistant" : ""}` },
      el("b", {}, say(`role.${message.role}`) ?? text(message.role)), long ? folded(`${words.slice(0, 90).replace(/\s+/g, " ")}…`, body) : body, calls);
  });
}

function stateView({ transcript: { state } }) {
  if (!state) return null;
  if (!state.changes.length) return el("p", { class: "quiet" }, say("state-unchanged"));
  const path = (steps) => steps.map((step, at) => (typeof step === "number" ? `[${step}]` : at ? `.${step}` : step)).join("");
  const value = (change, side, absent) => (change.kind === absent ? el("span", { class: "quiet" }, say("absent")) : el("pre", {}, JSON.stringify(change[side] ?? null, null, 1)));
  const rows = state.changes.map((change) => [el("code", {}, path(change.path)), value(change, "before", "added"), value(change, "after", "removed")]);
  return el("div", { class: "scroll" }, table([say("path"), say("before"), say("after")], rows));
}

function checksView(trial) {
  return table([say("check"), say("outcome"), say("score"), say("reason")], trial.checks.map((check) => [
    [el("b", { class: "nowrap" }, check.name), el("div", { class: "quiet" }, [check.turn && say("turn", check), "weight" in check && say("weight", check), check.required && say("required")].filter(Boolean).join(", "))],
    [badge(check.status), check.fallback && [" ", badge("error", say("fallback"))]],
    check.score == null ? "" : String(+check.score.toFixed(3)),
    [check.reason, listed(check.details?.replies).length > 0 && folded(say("judges-reply"), check.details.replies.map((reply) => el("pre", {}, text(reply)))),
      check.details?.prompt && folded(say("judges-prompt"), el("pre", {}, text(check.details.prompt)))],
  ]));
}

function openTrial(trial) {
  const close = el("button", { type: "button" }, say("close"));
  close.onclick = () => byId("trial").close();
  const { simulation } = trial.transcript;
  const part = (title, content) => content && content.length !== 0 && [el("h3", {}, title), content];
  const plain = (value) => value != null && el("div", { class: "message", dir: "auto" }, text(value, 1));
  byId("trial").replaceChildren(el("div", {},
    el("header", {}, outcome(trial), el("h2", { id: "trial-title", dir: "auto" }, nameOf(trial)), el("a", { href: linkTo(trial) }, say("link")), close),
    el("p", { class: "quiet" }, say("edit-at"), el("code", {}, trial.source), [signals(trial.transcript), trial.tags?.join(", "), text(trial.description)].filter(Boolean).map((note) => ` · ${note}`)),
    part(say("went-wrong"), trial.error && [el("div", { class: "message error", dir: "auto" }, trial.error), trial.traceback && folded(say("traceback"), el("pre", {}, trial.traceback))]),
    part(say("checks"), trial.checks.length > 0 && el("div", { class: "scroll" }, checksView(trial))),
    part(say("calls"), callsView(trial)), part(say("state"), stateView(trial)),
    part(say("expected"), plain(trial.expected)), part(say("conversation"), conversationView(trial)),
    part(say("simulated"), simulation && [folded(say("users-prompt"), plain(simulation.prompt)), simulation.last_words && folded(say("last-words"), plain(simulation.last_words))]),
    part(say("thinking"), trial.transcript.thinking && folded(say("reasoned"), plain(trial.transcript.thinking))),
    part(say("data"), trial.transcript.data != null && folded(say("structured"), el("pre", {}, text(trial.transcript.data, 2)))),
    part(say("context"), plain(trial.transcript.context ?? trial.context))));
  if (!byId("trial").open) byId("trial").showModal();
  byId("trial").scrollTop = 0;
}

function followLink() {
  const [, kind, value] = location.hash.match(/^#(\w+)=(.*)$/) || [];
  if (kind === "trial") {
    const id = decodeURIComponent(value.slice(0, value.lastIndexOf("/")));
    const trial = trials.find((t) => linkTo(t) === `#trial=${encodeURIComponent(id)}/${value.split("/").at(-1)}`) || trials.find((t) => t.id === id);
    if (trial) openTrial(trial);
    return;
  }
  byId("trial").close();
  if (FILTERS.includes(kind)) {
    for (const id of FILTERS) byId(id).value = id === kind ? decodeURIComponent(value) : "";
    drawRows();
    byId("trials").scrollIntoView();
  }
}

async function start() {
  const binary = atob(byId("packed").textContent), bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(new TextDecoderStream()).getReader();
  let lines = "";
  for (let piece; !(piece = await reader.read()).done;) lines += piece.value;
  trials = lines.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  for (const id of FILTERS) byId(id).oninput = () => { limit = PAGE; drawRows(); };
  byId("more").onclick = () => { limit += 4 * PAGE; drawRows(); };
  byId("trial").onclose = () => location.hash.startsWith("#trial=") && !byId("trial").open && history.replaceState(null, "", "#_");
  addEventListener("hashchange", followLink);
  drawRows();
  followLink();
}
start();
