// What was said in a trial.
import { el, folded } from "./dom.js";
import { formatted } from "./markdown.js";
import { markerFor } from "./marks.js";
import { listed, spoken, text } from "./values.js";
import { say } from "./words.js";

const EMBEDDED_IMAGE = /^data:image\/[\w+]+;base64,[\w+/=]+$/;
const LONG = 400;

function messagesOf({ input, transcript: { messages = [], output } }) {
  const asked = Array.isArray(input) && input[0]?.role ? input : [{ role: "user", content: input }];
  const hasQuestion = input == null || messages.some((message) => message.role === "user");
  const hasAnswer = output == null || messages.some((m) => m.role === "assistant" && spoken(m.content) === output);
  return [...(hasQuestion ? [] : asked), ...messages, ...(hasAnswer ? [] : [{ role: "assistant", content: output }])];
}

function imagesIn({ content }) {
  const addresses = listed(content)
    .map((part) => part.image_url?.url)
    .filter(Boolean);
  return addresses.map((src) =>
    EMBEDDED_IMAGE.test(src) ? el("img", { src, alt: say("image") }) : say("unshown-image"),
  );
}

export function answerView(words, trial, keys) {
  return keys.formatted ? formatted(words, markerFor(trial)) : markerFor(trial)(words);
}

function messageView(message, trial, keys) {
  const words = spoken(message.content);
  const images = imagesIn(message);
  const isAnswer = message.role === "assistant";
  const nothing = message.tool_calls || images.length ? "" : say("empty");
  const body = el(
    "div",
    { dir: "auto" },
    words ? (isAnswer ? answerView(words, trial, keys) : words) : nothing,
    images,
  );
  const isLong = words.length > LONG && (message.role === "system" || message.role === "tool");
  return el(
    "div",
    { class: `message ${message.error ? "error" : isAnswer ? "assistant" : ""}` },
    el("b", {}, say(`role.${message.role}`) ?? text(message.role)),
    isLong ? folded(`${words.slice(0, 90).replace(/\s+/g, " ")}…`, body) : body,
    listed(message.tool_calls).map((call) =>
      el("pre", {}, `→ ${call.function?.name}(${text(call.function?.arguments)})`),
    ),
  );
}

export const conversationView = (trial, keys) => messagesOf(trial).map((message) => messageView(message, trial, keys));
