// The page that compares runs: its list of the samples that changed, and the panel for one.
import { besideView } from "./beside.js";
import { el, quiet } from "./dom.js";
import { cell, List } from "./list.js";
import { isWrong, mentions, question } from "./outline.js";
import { facts, unpack } from "./packed.js";
import { connectPanel } from "./panel.js";
import { part, plain } from "./trial.js";
import { badge, say } from "./words.js";

const TONES = { worse: "fail", better: "pass", new: "fail", unmeasured: "error", changed: "skipped" };

const trialsOf = (sample) => sample.sides.flat();
const questionOf = (sample) => trialsOf(sample).map(question).find(Boolean);
const moveBadge = (move) => move && badge(TONES[move], say(`move.${move}`));

// Of several attempts, a list shows one that tells the story: a failure where it got worse, and a pass before that.
function telling(sample, side) {
  const wantsFailure = side ? sample.moves[side] !== "better" : sample.moves.includes("better");
  return sample.sides[side].find((trial) => isWrong(trial) === wantsFailure) ?? sample.sides[side][0];
}

function matches(sample, { show, side, check, tag, search }) {
  const moves = side ? [sample.moves[side]] : sample.moves;
  const trials = trialsOf(sample);
  return (
    moves.some((move) => move && (!show || move === show)) &&
    (!check || trials.some((trial) => trial.checks.some((one) => one.name === check && isWrong(one)))) &&
    (!tag || trials.some((trial) => trial.tags?.includes(tag))) &&
    (!search || sample.id.includes(search) || trials.some((trial) => mentions(trial, search)))
  );
}

/** Long answers that differ late are shown from just before that place. */
function whereAnswersPart(sample) {
  const [first, ...others] = facts.sides.map((_, side) => telling(sample, side)?.transcript.output ?? "");
  if (others.every((other) => other === first)) return 0;
  let alike = 0;
  while (others.every((other) => other[alike] === first[alike])) alike++;
  return alike > 60 ? alike - 20 : 0;
}

function answerCell(sample, side) {
  const trial = telling(sample, side);
  const start = whereAnswersPart(sample);
  const words =
    trial && (trial.error || (start ? "…" : "") + (trial.transcript.output ?? "").slice(start)).slice(0, 300);
  const label = el("b", { class: "side" }, `${facts.sides[side]} `);
  return cell("answer", [
    label,
    trial ? [badge(trial.status), " ", words] : el("span", { class: "quiet" }, say("no-answer")),
  ]);
}

const badges = (sample) => [...new Set(sample.moves)].map(moveBadge);

function describe(sample, keys) {
  const absence = (side) => (facts.hasAnswers[side] ? say("no-answer") : say("baseline-has-none"));
  const columns = (pick) => facts.sides.map((title, side) => ({ title, trial: pick(side), absence: absence(side) }));
  const attempts = Math.max(...sample.sides.map((trials) => trials.length));
  const inOrder = sample.sides.map((trials) => trials.toSorted((a, b) => a.trial - b.trial));
  const each = Array.from({ length: attempts > 1 ? attempts : 0 }, (_, at) =>
    part(
      say("attempt", { number: at }),
      besideView(
        columns((side) => inOrder[side][at]),
        keys,
      ),
    ),
  );
  const content = [
    sample.is_cut && quiet(say("cut")),
    part(say("input"), plain(questionOf(sample))),
    part(say("expected"), plain(trialsOf(sample).at(-1)?.expected)),
    attempts > 1
      ? each
      : part(
          say("answer"),
          besideView(
            columns((side) => sample.sides[side][0]),
            keys,
          ),
        ),
  ];
  return { badge: badges(sample), title: sample.id, content, isWide: true };
}

unpack().then((samples) => {
  for (const sample of samples) sample.key = sample.id;
  const list = new List({
    note: () => null,
    select: (keys) => samples.filter((sample) => matches(sample, keys)),
    cells: (sample, href) => [
      cell("result", badges(sample)),
      cell("id", el("a", { href }, sample.id)),
      cell("input", questionOf(sample)),
      facts.sides.map((_, side) => answerCell(sample, side)),
    ],
  });
  connectPanel(list, samples, describe);
});
