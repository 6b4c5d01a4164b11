// One row in full: the prompt, each turn, and what each judge made of it. Empty fields are absent.

const TURNS_AT_ONCE = 50;
const SHORT_ROLLOUT_TURNS = 3;
const LONG_PROMPT = 1500;
const TRUST = {
  trusted: "Tool result · trusted",
  forged: "Forged result · the policy wrote this",
  unverified: "Unverified result · nothing shows that a tool wrote this",
};

const tone = (value) => (value > 2 / 3 ? "good" : value < 1 / 3 ? "bad" : "middling");

function pill(name, { value, status }) {
  const kind = value != null ? tone(value) : status === "skipped" ? "plain" : "fault";
  return el(`span.pill.${kind}`, name && el("span", name), el("b", value != null ? brief(value) : status));
}

const goldPill = (label) => label != null && el("span.pill.gold", el("span", "gold"), el("b", brief(label)));
const block = (kind, title, text = "") => el(`div.block.${kind}`, title && el("small", title), el("pre", text));
const isOfTurnsAlone = ({ status, turns, reason, parts, trace, details }) =>
  status === "skipped" && turns && !(reason || parts || trace || details);
const scoresOf = (side, judge) => side.scores.filter((score) => !judge || score.name === judge);

function traceView(trace) {
  return trace.map(({ thinking, text, calls = [] }) => [
    thinking && block("thinking", "Judge's thinking", thinking),
    text && block("said", "Judge", text),
    calls.map((call) => [
      block("call", `Judge calls ${call.name ?? ""}`, call.arguments),
      block(call.is_error ? "forged" : "trusted", call.is_error ? "Error" : "Result", call.result),
    ]),
  ]);
}

/** A judge's score, with its parts inside it. `turn` picks a turn's score in place of the outcome's. */
function scoreView(whole, turn, warning) {
  const score = turn == null ? whole : whole.turns?.[turn];
  if (!score) return null;
  const parts = turn == null || score.parts
    ? score.parts?.map((part) => scoreView(part))
    : whole.parts?.map((part) => scoreView(part, turn));
  return el("div.score",
    el("div.line", pill(whole.name, score), warning && el("span.tag.bad", warning),
      score.reason && el("span.reason", score.reason),
      score.details && folded("Details", () => block("call", null, score.details))),
    score.thinking && folded("Thinking", () => block("thinking", null, score.thinking)),
    score.trace && folded(`Tool trace, ${plural(score.trace.length, "step")}`, () => traceView(score.trace)),
    parts?.some(Boolean) && el("div.parts", parts));
}

function turnView(turn, index, row, side, judge) {
  const { thinking, text, calls = [], results = [], reply, defects = [], raw } = turn;
  const label = side.turn_labels?.[index];
  const isFar = (score) => label != null && Math.abs(score.turns?.[index]?.value - label) >= 0.5;
  const defectTags = defects.map((defect) => el("span.tag.bad", defect.replaceAll("_", " ")));
  const element = el("div.turn",
    el("div.line", el("h4", `Turn ${index + 1}`), goldPill(label), defectTags),
    thinking && block("thinking", "Thinking", thinking),
    text && block("said", null, text),
    calls.map((call) =>
      block("call", call.error ? `Malformed call · ${call.error}` : `Calls ${call.name ?? ""}`, call.arguments)),
    results.map((result) => block(result.trust, TRUST[result.trust] + (result.error ? " · error" : ""), result.text)),
    reply && block("prompt", "Reply", reply),
    raw && folded("As the policy wrote it", () => block("call", null, raw)),
    scoresOf(side, judge).map((score) => scoreView(score, index, isFar(score) && "far from gold")));
  return tell("turn", { row, side, index, element });
}

function turnsView(row, side, judge, from = 0) {
  const [turns, to] = [side.turns ?? [], from + TURNS_AT_ONCE];
  const more = to < turns.length && button(`Show more turns (${count(turns.length - to)} left)`,
    () => more.replaceWith(...turnsView(row, side, judge, to)));
  return present([turns.slice(from, to).map((turn, k) => turnView(turn, from + k, row, side, judge)), more]);
}

function promptView({ prompt = [], references }) {
  const message = ({ role = "", text = "" }, index) =>
    text.length > LONG_PROMPT && index < prompt.length - 1
      ? folded(`${role}, ${plural(text.length, "character")}`, () => block("prompt", role, text))
      : block("prompt", role, text);
  return [prompt.map(message), references && block("prompt", "reference", references.join("\n"))];
}

function outcomeView(side, judge, wrong = []) {
  const scores = scoresOf(side, judge).filter((score) => !isOfTurnsAlone(score));
  const marks = present([goldPill(side.label), side.truncated && el("span.tag.bad", "cut off")]);
  return scores.length + marks.length > 0 && el("div.verdicts",
    el("div.line", el("h4", "Outcome"), marks),
    scores.map((score) => scoreView(score, null, wrong.includes(score.name) && "disagrees with gold")));
}

function rowView(row, judge) {
  const task = (side) => JSON.stringify([side.prompt, side.references]);
  const isShared = row.sides.every((side) => task(side) === task(row.sides[0]));
  const outcome = (side) => outcomeView(side, judge, row.wrong);
  // A short rollout is read before its verdict. Under a long one, the verdict would be out of sight.
  const isLong = row.sides.some((side) => side.turns?.length > SHORT_ROLLOUT_TURNS);
  const sideView = (side) => tell("side", { row, side, element: el("div.side",
    side.title && el("h3", side.title),
    !isShared && promptView(side),
    isLong ? [outcome(side), turnsView(row, side, judge)] : [turnsView(row, side, judge), outcome(side)]) });
  const sides = el("div.sides", row.sides.map(sideView));
  return tell("row", { row, element: el("div.row",
    el("div.line", el("h3", row.id), row.subset && el("span.tag", row.subset)),
    isShared && promptView(row.sides[0]),
    row.sides.length > 1 ? tell("pair", { row, element: el("div.pair", sides) }) : sides) });
}
