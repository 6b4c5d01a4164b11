// The user's labels on rollouts, turns and pairs: made by key or touch, kept in the browser.

const MODES = {
  rollouts: { title: "Rollouts", choices: [["Good", true], ["Bad", false]] },
  turns: { title: "Turns", choices: [["Good", 1], ["Bad", -1], ["Neutral", "neutral"]] },
  pairs: { title: "Pairs", choices: [["First is better", 0], ["Second is better", 1]] },
};
const WORTH = { wrong: 3, split: 2, undecided: 2, parts: 1.5, untrusted: 1 };

const keyOf = (side) => side[GOLD].key;
const byKey = (a, b) => (keyOf(a) < keyOf(b) ? -1 : Number(keyOf(a) > keyOf(b)));
const sideByKey = new Map(rows.flatMap((row) => row.sides).filter(isWhole).map((side) => [keyOf(side), side]));
/** Keys are hashes of the rollouts, so their order is a shuffle that a reload keeps. */
const shuffled = [...sideByKey.values()].sort(byKey);
const questions = new Map();
for (const side of shuffled) {
  const { question } = side[GOLD];
  (questions.get(question) ?? questions.set(question, []).get(question)).push(side);
}
const sample = rows
  .filter((row) => holdsEveryRow && row.sides.every((side) => isWhole(side) && !side[GOLD].hard))
  .sort((a, b) => byKey(a.sides[0], b.sides[0]));

// Named by the rollouts alone, so the labels also outlive a new report on the same rows.
const digest = shuffled.reduce((sum, side) => sum ^ BigInt(`0x${keyOf(side)}`), 0n);
const STORE = `fairturn-labels-1-${digest.toString(16)}`;
const unsaved = set(el("p.advice", "This browser is not storing your labels. Export them before you leave the page."), { hidden: "" });

/** By "MODE KEY", and then the turn or the other rollout's key: {value, picked}. */
let labels = {};
let mode = report.summary?.gold?.kind in MODES ? report.summary.gold.kind : "rollouts";
/** Which of the open row's targets the keys mark. */
let cursor = 0;
/** The row that the random sample opened, for as long as it stays open. */
let drawn = null;
let isLabelling = false, opened = null, controls = [];
const undoable = [];

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    unsaved.hidden = false;
  }
}

const load = () => withStorage((storage) => (labels = JSON.parse(storage.getItem(STORE)) ?? {}));
const save = () => withStorage((storage) => storage.setItem(STORE, JSON.stringify(labels)));

const target = (kind, sides, turn) => ({ kind, sides, turn, name: present([kind, sides.map(keyOf), turn]).join(" ") });

/** A lone rollout meets the next one of its question, in the shuffled order. */
function pairsOf(row) {
  const sides = row.sides.filter(isWhole);
  if (sides.length !== 1) return sides.flatMap((side, k) => (k % 2 ? [[sides[k - 1], side]] : []));
  const rivals = questions.get(sides[0][GOLD].question);
  const rival = rivals.find((other) => byKey(other, sides[0]) > 0) ?? rivals[0];
  return byKey(rival, sides[0]) ? [[sides[0], rival].sort(byKey)] : [];
}

function targetsOf(row) {
  if (!row) return [];
  if (mode === "pairs") return pairsOf(row).map((pair) => target(mode, pair));
  return row.sides.filter(isWhole).flatMap((side) =>
    mode === "turns" ? (side.turns ?? []).map((_, turn) => target(mode, [side], turn)) : [target(mode, [side])]);
}

const aimedAt = () => targetsOf(browser.current)[cursor];
const isDone = ({ name }, inSample) => (inSample ? labels[name]?.picked === "random" : name in labels);

function goTo(row, at, inSample) {
  browser.open(row);
  [cursor, drawn] = [at, inSample ? row : null];
  if (mode === "pairs") browser.redraw();
  bar.previousElementSibling.classList.add("reading"); // A phone would show the list instead.
  paint(true);
}

/** Opens the first target without a label in `list`, from this row and this target of it. */
function seek(list, start, from, inSample) {
  for (let index = Math.max(start, 0); index < list.length; index++) {
    const at = targetsOf(list[index]).findIndex((one, k) => (index > start || k >= from) && !isDone(one, inSample));
    if (at >= 0) return goTo(list[index], at, inSample);
  }
  show(notice, `There are no more ${mode} to label in this ${inSample ? "sample" : "list"}.`);
  paint();
}

function moveOn() {
  const list = drawn ? sample : browser.found;
  isLabelling = true;
  seek(list, list.indexOf(browser.current), cursor + 1, Boolean(drawn));
}

function startHard() {
  isLabelling = true;
  show(notice);
  browser.filter({ order: "worth" });
  seek(browser.found, 0, 0, false);
}

function startSample() {
  if (!sample.length) return show(notice, "This page holds only selected rows, so it has no random sample. Use the report of fairturn score.");
  isLabelling = true;
  show(notice);
  browser.filter({});
  seek(sample, sample.findLastIndex((row) => targetsOf(row).some((one) => isDone(one, true))), 0, true);
}

/** A value of null takes the label away. Correcting a row of the sample leaves it in the sample. */
function mark(one, value, row) {
  const before = labels[one.name];
  undoable.push({ name: one.name, before, row: browser.current, at: cursor, mode, inSample: Boolean(drawn) });
  const picked = row === drawn ? "random" : before?.picked ?? "hard";
  if (value === null) delete labels[one.name];
  else labels[one.name] = { value, picked };
  isLabelling = true;
  save();
  show(notice);
  paint();
}

function choose(index) {
  const [one, choice] = [aimedAt(), MODES[mode].choices[index]];
  if (!one) return show(notice, `This row has no ${mode} to label. Skip it to find some.`);
  if (!choice) return;
  mark(one, choice[1], browser.current);
  moveOn();
}

function undo() {
  const last = undoable.pop();
  if (!last) return show(notice, "There is nothing to undo.");
  if (last.before) labels[last.name] = last.before;
  else delete labels[last.name];
  save();
  show(notice);
  setMode(last.mode);
  goTo(last.row, last.at, last.inSample);
}

function setMode(name) {
  [mode, modeMenu.value, cursor] = [name, name, 0];
  show(choices, MODES[mode].choices.map(([title], k) => keyed(title, String(k + 1), () => choose(k))));
  browser.redraw();
}

/** The gold rows of one kind. A rollout's turns are random only if all of their labels are. */
function goldRows(kind) {
  const found = new Map();
  for (const [name, { value, picked }] of Object.entries(labels)) {
    const [own, key, rest] = name.split(" ");
    const side = sideByKey.get(key);
    if (own !== kind || !side) continue;
    if (kind === "rollouts") found.set(name, () => rolloutLine(side, { label: value, picked }));
    if (kind === "pairs") {
      const pair = [side, sideByKey.get(rest)];
      found.set(name, () => pairLine(pair[value], pair[1 - value], { picked }));
    }
    if (kind === "turns") {
      found.set(key, () => {
        const each = side.turns.map((_, turn) => labels[target(kind, [side], turn).name]);
        const how = each.some((one) => one?.picked === "hard") ? "hard" : "random";
        return rolloutLine(side, { turn_labels: each.map((one) => one?.value ?? null), picked: how });
      });
    }
  }
  return [...found.values()];
}

/** Buttons on the thing itself. They mark it and stay, and a second press takes the label away. */
function addControl(element, one, row) {
  const buttons = MODES[one.kind].choices.map(([title, value]) =>
    button(title, () => mark(one, labels[one.name]?.value === value ? null : value, row)));
  const how = el("small");
  const name = one.kind === "turns" ? `Your label on turn ${one.turn + 1}` : "Your label";
  element.append(set(el("div.label", el("small", name), buttons, how), { role: "group", "aria-label": name }));
  controls.push({ one, element, buttons, how });
  paintControl(controls.at(-1));
}

function paintControl({ one, element, buttons, how }, aim) {
  const label = labels[one.name];
  buttons.forEach((item, k) => item.setAttribute("aria-pressed", MODES[one.kind].choices[k][1] === label?.value));
  show(how, label?.picked);
  element.classList.toggle("aimed", isLabelling && one.name === aim?.name);
}

function paint(scrolls = false) {
  const aim = aimedAt();
  const aimed = () => controls.find(({ one, element }) => one.name === aim?.name && element.isConnected);
  const more = () => [...document.querySelectorAll("article button")].find((one) => one.textContent.startsWith("Show more turns"));
  while (scrolls && aim?.turn && !aimed() && more()) more().click();
  for (const control of controls) paintControl(control, aim);
  if (scrolls) aimed()?.element.scrollIntoView({ block: "nearest" });
  const all = Object.values(labels), random = all.filter((one) => one.picked === "random").length;
  show(tally, drawn && el("b", "In the random sample. "), `${count(all.length - random)} hard, ${count(random)} random`);
  show(exports, Object.keys(MODES).map((kind) => [kind, goldRows(kind)]).map(([kind, lines]) => lines.length > 0 &&
    button(`Export gold ${kind} (${count(lines.length)})`, () => download(`gold-${kind}.jsonl`, lines, (line) => line()))));
  bar.classList.toggle("active", isLabelling);
}

function keyed(title, key, run) {
  return set(button([title, set(el("kbd", key), { "aria-hidden": "true" })], run), { "aria-keyshortcuts": key });
}

function worth(row) {
  const values = row.sides.flatMap((side) => side.scores ?? []).flatMap((score) => [score, ...(score.turns ?? [])]);
  const doubt = values.reduce((most, { value }) => Math.max(most, 1 - 2 * Math.abs((value ?? 0) - 0.5)), 0);
  return (row.flags ?? []).reduce((sum, flag) => sum + (WORTH[flag] ?? 0), doubt);
}

const [choices, tally, exports] = [el("span.choices"), el("span.tally"), el("span.choices")];
const modeMenu = menu("What to label", Object.entries(MODES).map(([name, { title }]) => [name, title]), () => {
  setMode(modeMenu.value);
  modeMenu.blur(); // Or it would take the keys.
});
const bar = set(el("div.labelling",
  el("div.choices", modeMenu, keyed("Hardest first", "h", startHard), sample.length > 0 && keyed("Random sample", "r", startSample), tally, exports),
  el("div.choices.marking", choices, keyed("Skip", "n", moveOn), keyed("Undo", "u", undo)),
  unsaved, notice), { role: "region", "aria-label": "Labels" });

ORDERS.worth = {
  title: "Most worth labelling",
  sort: (list) => list.map((row) => [worth(row), row]).sort((a, b) => b[0] - a[0]).map(([, row]) => row),
};
Object.assign(KEYS, {
  h: { about: "Label the hardest rows first", run: startHard },
  r: { about: "Label a random sample", run: startSample },
  m: { about: "Label rollouts, turns or pairs", run: () => setMode({ rollouts: "turns", turns: "pairs", pairs: "rollouts" }[mode]) },
  1: { about: "Good, or the first is better", run: () => choose(0) },
  2: { about: "Bad, or the second is better", run: () => choose(1) },
  3: { about: "A neutral turn", run: () => choose(2) },
  n: { about: "Skip to the next thing to label", run: moveOn },
  u: { about: "Undo the last label", run: undo },
});

on("found", () => (drawn = null));
on("current", ({ row }) => {
  if (row !== opened) [opened, cursor, drawn] = [row, 0, null];
  controls = controls.filter(({ element }) => element.isConnected || !bar.isConnected);
  paint();
});
on("side", ({ row, side, element }) => {
  if (!side[GOLD] || mode === "pairs") return;
  if (!isWhole(side)) element.append(el("p.advice", "This rollout is too large for the page to hold in full, so it cannot be labelled or exported."));
  else if (mode === "rollouts") addControl(element, target(mode, [side]), row);
});
on("turn", ({ row, side, index, element }) => mode === "turns" && isWhole(side) && addControl(element, target(mode, [side], index), row));
on("row", ({ row, element }) => {
  const one = mode === "pairs" && targetsOf(row)[row === opened ? cursor : 0];
  if (!one) return;
  if (row.sides.length !== 2) {
    const sides = one.sides.map((side, k) => ({ ...side, title: k ? "Second" : "First" }));
    show(element, element.firstChild, sidesView({ sides, peers: [] }, ""));
  }
  addControl(element, one, row);
});
on("page", ({ main }) => {
  if (!rows.length) return;
  load();
  withStorage((storage) => (storage.setItem(`${STORE}-trial`, ""), storage.removeItem(`${STORE}-trial`)));
  main.querySelector(".browser").after(bar);
  modeMenu.value = mode;
  setMode(mode);
});
// Another tab with this page would otherwise write over the labels made here.
addEventListener("storage", ({ key }) => key === STORE && (load(), paint()));
