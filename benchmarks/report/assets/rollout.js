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
const VIEWS = { said: answerView, prompt: proseView, thinking: proseView };
const block = (kind, title, text = "", view = VIEWS[kind] ?? outputView) =>
  el(`div.block.${kind}`, title && el("small", title), withSource(el("pre"), text, view));
const isOfTurnsAlone = ({ status, turns, reason, parts, trace, details }) =>
  status === "skipped" && turns && !(reason || parts || trace || details);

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
      score.reason && el("span.why", withSource(el("span.reason"), score.reason, reasonView)),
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
    el("div.line", el("h4", `Turn ${index + 1}`), goldPill(label), advantagePill(row, side, judge, index), defectTags),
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
  return [prompt.map(message), references?.map((text) => block("prompt", "reference", text, answerView))];
}

function outcomeView(row, side, judge) {
  const { wrong = [] } = row;
  const scores = scoresOf(side, judge).filter((score) => !isOfTurnsAlone(score));
  const marks = present([goldPill(side.label), advantagePill(row, side, judge), side.truncated && el("span.tag.bad", "cut off")]);
  return scores.length + marks.length > 0 && el("div.verdicts",
    el("div.line", el("h4", "Outcome"), marks),
    scores.map((score) => scoreView(score, null, wrong.includes(score.name) && "disagrees with gold")));
}

/** Characters that take no room, or only blank room, are spelt out where they are the change. */
const visible = (text) => (text.trim() ? text : text.replaceAll(" ", "·").replaceAll("\n", "↵\n").replaceAll("\t", "→"))
  .replace(/[^\P{C}\n\t]/gu, (one) => `‹U+${one.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}›`);

function changesView(changes) {
  const piece = ([kind, text]) => ({
    same: () => text, added: () => el("ins", visible(text)), removed: () => el("del", visible(text)),
    unchanged: () => "The text is the same on both sides.",
  })[kind]();
  return el("div.block.changes", el("small", "What was changed"), el("pre", changes.map(piece)));
}

function haveOneTask(sides) {
  const task = (side) => JSON.stringify([side.prompt, side.references]);
  const first = task(sides[0]);
  return sides.every((side) => task(side) === first);
}

/** A short rollout is read before its verdict. Under a long one, the verdict would be out of sight. */
function sideView(row, side, judge, { isShared, isLong, title = side.title && el("h3", side.title) }) {
  const [outcome, turns] = [outcomeView(row, side, judge), turnsView(row, side, judge)];
  const element = el("div.side", title, side.turns?.length > 1 && turnMarks(side, judge, 4),
    !isShared && promptView(side), isLong ? [outcome, turns] : [turns, outcome]);
  return tell("side", { row, side, element });
}

function sidesView(row, judge) {
  const isShared = haveOneTask(row.sides);
  const isLong = row.sides.some((side) => side.turns?.length > SHORT_ROLLOUT_TURNS);
  const sides = el(row.sides.length > 2 ? "div.sides.many" : "div.sides",
    row.sides.map((side) => sideView(row, side, judge, { isShared, isLong })));
  return [
    row.changes && changesView(row.changes),
    isShared && promptView(row.sides[0]),
    row.sides.length === 2 ? tell("pair", { row, element: el("div.pair", sides) }) : sides,
  ];
}

function rowView(row, judge, isGrouped, controls) {
  const element = el("div.row",
    el("div.line.title", el("h3", row.id), row.subset && el("span.tag", row.subset),
      row.step != null && el("span.tag", `step ${row.step}`), el("span.controls", controls)),
    isGrouped && row.peers.length > 1 ? groupView(row, judge) : sidesView(row, judge));
  return tell("row", { row, element });
}
