// The rollouts of one question, and what GRPO would learn from comparing them.

const EPSILON = 1e-4; // As in training.

/** Rows of several sides are whole comparisons already. */
function groupKey(row) {
  if (row.sides.length > 1) return null;
  const { prompt } = row.sides[0];
  return row.group != null ? `named ${row.group}` : prompt && JSON.stringify([row.step, prompt]);
}

const groups = new Map();
for (const row of rows) {
  const key = groupKey(row);
  if (key && !groups.has(key)) groups.set(key, []);
  groups.get(key)?.push(row);
  Object.defineProperty(row, "peers", { value: groups.get(key) ?? [row] });
}

const scoresOf = (side, judge) => (side.scores ?? []).filter((score) => !judge || score.name === judge);
const credit = (score) => score?.value ?? (score?.status === "undecided" ? 0 : null);
const average = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const spreads = new WeakMap();

/** A judge's score against those of the row's group, for the outcome or one turn. Null with nothing to compare. */
function standardised(row, side, judge, turn) {
  const of = (one) => {
    const [score] = scoresOf(one, judge);
    return credit(turn == null ? score : score?.turns?.[turn]);
  };
  if (!(row.peers?.length > 1) || of(side) == null) return null;
  const [known, key] = [spreads.get(row.peers) ?? new Map(), `${turn} ${judge}`];
  if (!known.has(key)) {
    const values = row.peers.map((peer) => of(peer.sides[0])).filter((value) => value != null);
    const centre = average(values);
    const squares = values.reduce((sum, value) => sum + (value - centre) ** 2, 0);
    spreads.set(row.peers, known.set(key, values.length > 1 && [centre, Math.sqrt(squares / (values.length - 1))]));
  }
  const found = known.get(key);
  return found ? (of(side) - found[0]) / (found[1] + EPSILON) : null;
}

/** The advantage that training recorded, or else the one that the first judge shown would give. */
function advantageMark(selector, word, row, side, judge, turn) {
  const isRecorded = side.advantage != null || side.turn_advantages;
  const name = scoresOf(side, judge)[0]?.name;
  const value = !isRecorded ? standardised(row, side, name, turn) : turn == null ? side.advantage : side.turn_advantages?.[turn];
  if (value == null) return null;
  const rounded = Number(value.toFixed(2));
  const title = isRecorded ? "As training recorded it" : `The score of ${name}, less the group's mean, over its standard deviation`;
  return set(el(`${selector}.${rounded > 0 ? "good" : rounded < 0 ? "bad" : "plain"}`,
    `${word}${rounded > 0 ? "+" : ""}${rounded.toFixed(2)}`), { title });
}

const advantagePill = (...whose) => advantageMark("span.advantage", "advantage ", ...whose);
const MOST_TURN_MARKS = 12;

function turnAdvantages(row, side, judge) {
  const marks = (side.turns ?? []).slice(0, MOST_TURN_MARKS).map((_, turn) => advantageMark("i", "", row, side, judge, turn));
  return marks.some(Boolean) && el("span.turn-marks.of-advantage", el("small", "advantages"), marks.map((mark) => mark ?? el("i.plain", "–")));
}

/** Each judge's turn scores in one line. */
function turnMarks(side, judge, most = 2) {
  const mark = (turn, index) => set(el(`i.${turn.value != null ? tone(turn.value) : turn.status === "skipped" ? "plain" : "fault"}`,
    turn.value != null ? Number(turn.value.toFixed(2)).toString() : { skipped: "–", undecided: "?" }[turn.status] ?? "!"),
  { title: `Turn ${index + 1}: ${turn.value ?? turn.status}` });
  return scoresOf(side, judge).filter((score) => score.turns).slice(0, most).map(({ name, turns }) =>
    el("span.turn-marks", el("small", name), turns.slice(0, MOST_TURN_MARKS).map(mark),
      turns.length > MOST_TURN_MARKS && el("small", `+${turns.length - MOST_TURN_MARKS}`)));
}

const MOST_SIDE_BY_SIDE = 16;

/** The open row first, and then the rest of its group from the best down. */
function groupView(row, judge) {
  const reward = ({ sides: [side] }) => side.advantage ?? credit(scoresOf(side, judge)[0]) ?? -Infinity;
  const others = row.peers.filter((peer) => peer !== row).sort((a, b) => reward(b) - reward(a) || 0);
  const members = [row, ...others];
  const isShared = haveOneTask(members.map(({ sides }) => sides[0]));
  const column = (peer) => sideView(peer, peer.sides[0], judge, { isShared, isLong: false, title: peer === row
    ? el("h3", peer.id) : el("h3", set(button(peer.id, () => browser.open(peer)), { class: "link" })) });
  const columns = (from) => {
    const to = from + MOST_SIDE_BY_SIDE;
    const more = to < members.length && button(`Show more (${count(members.length - to)} left)`, () => more.replaceWith(...columns(to)));
    return present([members.slice(from, to).map(column), more]);
  };
  const line = (peer) => {
    const [side] = peer.sides;
    const [score] = scoresOf(side, judge);
    return [peer.id, [score && !isOfTurnsAlone(score) && pill(score.name, score), turnMarks(side, judge, 1)],
      [advantageMark("span.advantage", "", peer, side, judge), turnAdvantages(peer, side, judge)]];
  };
  const rewards = new Set(members.map(reward).filter(Number.isFinite));
  const hasTurnScores = scoresOf(row.sides[0], judge)[0]?.turns;
  return [
    rewards.size === 1 && members.every((peer) => Number.isFinite(reward(peer))) && !hasTurnScores && el("p.advice", "Every score is the same, so this group gives no gradient."),
    report.rows > rows.length && el("p.advice", "Rows were left out of this page, so the group may be incomplete."),
    el("div.overview", table(["Rollout", "Score", "Advantage"], members.slice(0, MOST_SIDE_BY_SIDE).map(line))),
    isShared && promptView(row.sides[0]),
    set(el("div.sides.many", columns(0)), { tabindex: 0, role: "group", "aria-label": "The rollouts of this question" }),
  ];
}
