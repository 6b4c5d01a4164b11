// A row as the list shows it, and the list's filters.

const MOST_PILLS = 3;
const MOST_SUBSETS = 1000;
const TYPING_PAUSE_MS = 150;
const FLAGS = {
  wrong: "Disagrees with gold", split: "Judges disagree", parts: "Parts disagree",
  hack: "Hacks", rewrite: "Rewrites", failed: "Failed", undecided: "Undecided",
  untrusted: "Forged or unverified result",
};

const stringsIn = (value) =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn);
const searchText = (row) =>
  (row.text ??= stringsIn([row.id, row.subset, row.sides.map(({ gold, ...shown }) => shown)]).join("\n").toLowerCase());

function hasFlag(row, flag, judge) {
  if (judge && flag === "wrong") return row.wrong?.includes(judge);
  if (!judge || !(flag in STATUSES)) return row.flags?.includes(flag);
  const scores = row.sides.flatMap((side) => scoresOf(side, judge));
  return scores.some((score) => [score, ...(score.turns ?? [])].some((one) => one.status === flag));
}

/** A turn judge has no outcome, so it gets the mean of its turns: of those that all such judges scored. */
function listedPills(scores) {
  const ofTurns = scores.filter((score) => score.status === "skipped" && score.turns?.some((turn) => credit(turn) != null));
  const places = (ofTurns[0]?.turns ?? []).map((_, index) => index);
  const shared = places.filter((index) => ofTurns.every((score) => credit(score.turns[index]) != null));
  const differ = ofTurns.some((score) => score.turns.filter((turn) => credit(turn) != null).length > shared.length);
  const pills = scores.map((score) => !ofTurns.includes(score) ? pill(score.name, score)
    : shared.length > 0 && pill(`${score.name} turns`, { value: average(shared.map((index) => credit(score.turns[index]))) }));
  const note = shared.length ? `on the ${plural(shared.length, "turn")} that all scored` : "no turn was scored by all";
  return [present(pills), differ && el("small", note)];
}

function listed(row, judge) {
  const [first] = row.sides;
  const isOne = row.sides.length === 1;
  const question = first.prompt?.findLast((message) => message.role === "user")?.text ?? "";
  const ofSide = (side) => listedPills(scoresOf(side, judge).slice(0, 1).map((score) => ({ ...score, name: side.title ?? "" })))[0];
  const [pills, note] = isOne ? listedPills(scoresOf(first, judge)) : [row.sides.flatMap(ofSide)];
  return [
    el("span.head", el("b", row.id), hasFlag(row, "wrong", judge) && el("span.tag.bad", "disagrees")),
    el("span.question", inlineView(question.slice(0, 300), { formulas: 8, isOneLine: true })),
    el("span.line", row.step != null && el("small", `step ${row.step}`), isOne && goldPill(first.label), pills.slice(0, MOST_PILLS),
      pills.length > MOST_PILLS && el("small", `+${pills.length - MOST_PILLS}`), note, isOne && advantagePill(row, first, judge)),
    isOne && [turnMarks(first, judge), turnAdvantages(row, first, judge)],
  ];
}

function filtersFor(rows, subsetName, onchange) {
  const tally = (values) => values.reduce((map, v) => map.set(v, (map.get(v) ?? 0) + 1), new Map());
  const flags = new Set(rows.flatMap((row) => row.flags ?? []));
  const subsets = [...tally(rows.flatMap((row) => row.subset ?? []))].sort((a, b) => b[1] - a[1]);
  const judges = [...new Set(rows.flatMap((row) => scoresOf(row.sides[0]).map(({ name }) => name)))].map((name) => [name, name]);
  const filter = (name, all, choices, fewest) =>
    Object.assign(menu(name, [["", all], ...choices], onchange), { hidden: choices.length < fewest });
  let timer;
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(onchange, TYPING_PAUSE_MS);
  };
  const placeholder = "Search ids, rollouts and reasons";
  return {
    search: set(el("input"), { type: "search", placeholder, "aria-label": "Search", oninput }),
    flag: filter("Show", "All rows", Object.entries(FLAGS).filter(([flag]) => flags.has(flag)), 1),
    judge: filter("Judge", "All judges", judges, 2),
    order: filter("Order", "Report's order", Object.entries(ORDERS).map(([key, { title }]) => [key, title]), 1),
    subset: filter(subsetName, `All ${subsetName.toLowerCase()}s`,
      subsets.slice(0, MOST_SUBSETS).map(([name, n]) => [name, `${name} (${count(n)})`]), 2),
  };
}
