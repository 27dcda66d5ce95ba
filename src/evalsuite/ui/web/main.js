// The editor starts here. What it shows is all in its address.
import { changesPage } from "./changes.js";
import { allSent } from "./draft.js";
import { homePage } from "./home.js";
import { button, byId, el, fill, onAddress, remembered, say } from "./kit.js";
import { problemsView } from "./problems.js";
import { pulse, Refusal } from "./server.js";
import { SuitePage } from "./suite_page.js";

const A_YEAR = 365 * 24 * 3600 * 1000;

async function switchLanguage() {
  const value = document.documentElement.lang === "en" ? "zh" : "en";
  // biome-ignore lint/suspicious/noDocumentCookie: Safari has no cookie store on plain HTTP
  document.cookie = `evalsuite-language=${value}; expires=${new Date(Date.now() + A_YEAR).toUTCString()}; samesite=strict`;
  await allSent();
  location.reload();
}

function drawTop({ suite, page }) {
  const link = (href, label, isCurrent) => el("a", { href, "aria-current": isCurrent && "page" }, label);
  const links = [
    link("#", say("home.suites"), !suite && !page),
    link("#page=changes", say("changes.title"), page && true),
  ];
  const language = button(document.documentElement.lang === "en" ? "中文" : "English", switchLanguage, {
    class: "link",
  });
  fill(byId("top"), el("b", {}, "evalsuite"), el("nav", { "aria-label": "evalsuite" }, links), language);
}

let leaving = new AbortController();
let suitePage = null;

async function show(keys) {
  drawTop(keys);
  if (!keys.suite || keys.suite !== suitePage?.suite.file) {
    leaving.abort();
    leaving = new AbortController();
    pulse.files = [];
    suitePage = keys.suite ? new SuitePage(keys.suite, leaving.signal) : null;
    document.title = "evalsuite";
    if (suitePage) fill(byId("main"), suitePage.node);
  }
  const { signal } = leaving;
  try {
    await allSent();
    if (suitePage) return await suitePage.show(keys);
    await pulse.beat();
    const page = await (keys.page ? changesPage() : homePage());
    if (!signal.aborted) fill(byId("main"), page);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (signal.aborted || error.is("offline")) return;
    suitePage = null;
    fill(byId("main"), el("div", { class: "page" }, el("section", {}, problemsView(error.problems))));
  }
}

// An address that is copied, or kept in the history, should not have the token.
const token = new URLSearchParams(location.search).get("token");
if (token) remembered("token", token);
history.replaceState(null, "", `/${location.hash}`);
await pulse.beat();
onAddress(show);
