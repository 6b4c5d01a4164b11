// The figures at the top of the page of a training run.

const MOST_POINTS = 120;
const FEW_POINTS = 30;
const FINDINGS_IN_VIEW = 4;
const JUDGES_DIFFER = "The judges differ";

/** Neighbouring points are averaged, so that a long run still draws as a line. */
function thinned(pairs) {
  const size = Math.ceil(pairs.length / MOST_POINTS);
  return Array.from({ length: Math.ceil(pairs.length / size) || 0 }, (_, index) => {
    const some = pairs.slice(index * size, (index + 1) * size);
    return [some[0][0], some.reduce((sum, [, value]) => sum + value, 0) / some.length];
  });
}

/** Lines that would cover each other become one, with all their names. */
function distinct(lines) {
  const isSame = (a, b) => a.length === b.length && a.every(([step, value], k) => step === b[k][0] && Math.abs(value - b[k][1]) < 1e-9);
  const found = [];
  for (const { name, pairs } of lines) {
    const twin = found.find((line) => isSame(line.pairs, pairs));
    if (twin) twin.name += ` = ${name}`;
    else found.push({ name, pairs });
  }
  return found;
}

/** Each line is {name, pairs}. `marks` are steps to point out. */
function stepChart(given, { title, format = brief, least = 0, marks = [] }) {
  const filled = given.filter(({ pairs }) => pairs.length);
  const lines = distinct(filled).slice(0, COLOURS)
    .map(({ name, pairs }, index) => ({ name, pairs: thinned(pairs), colour: `c${index}` }));
  const [steps, values] = [0, 1].map((k) => lines.flatMap(({ pairs }) => pairs.map((pair) => pair[k])));
  // `plot` starts at 0, and a reward may lie below it.
  const lowest = Math.min(0, ...values);
  const highest = Math.max(least, ...values);
  const unit = ticksTo(highest - lowest)[1];
  const floor = Math.floor(lowest / unit) * unit;
  const ticks = Array.from({ length: Math.max(Math.ceil((highest - floor) / unit - 1e-9), 1) + 1 }, (_, k) => k * unit);
  const across = { title: "Step", ticks: ticksTo(Math.max(...steps), 1), format: count };
  const up = { title, ticks, format: (tick) => format(Math.round((tick + floor) / unit) * unit) };
  const chart = plot(across, up, (x, y) => [
    marks.map((step) => svg("line", { x1: x(step), x2: x(step), y1: PLOT.top, y2: PLOT.bottom, class: "guide" })),
    lines.map(({ name, pairs, colour }) => svg("g", { class: colour },
      svg("polyline", { points: pairs.map(([step, value]) => `${x(step)},${y(value - floor)}`).join(" ") }),
      pairs.map(([step, value]) =>
        svg("circle", { cx: x(step), cy: y(value - floor), r: 3, opacity: pairs.length > FEW_POINTS ? 0 : 1 },
          tip(`${name}, step ${count(step)}: ${format(value)}`))))),
  ]);
  return [chart, filled.length > 1 && legend(lines)];
}

function healthCharts({ steps, evaluation, alarms, second_judge: second }) {
  const pairsOf = (from, read) => from.map((one) => [one.step, read(one)]).filter(([, value]) => value != null);
  const line = (name, key, from = steps) => ({ name, pairs: pairsOf(from, (one) => one[key]) });
  const both = (name, key) => [line(name, key), line(`${name}, in evaluation`, key, evaluation)];
  const varied = (lines, dull = 0) => lines.filter(({ pairs }) => pairs.some(([, value]) => value !== dull));
  const parts = (from, key, suffix = "") =>
    [...new Set(from.flatMap((one) => Object.keys(one.parts)))]
      .map((name) => ({ name: name + suffix, pairs: pairsOf(from, (one) => one.parts[name]?.[key]) }));
  const marks = [...new Set(alarms.flatMap((alarm) => alarm.step ?? []))];
  const chart = (heading, note, lines, axis) => lines.some(({ pairs }) => pairs.length) &&
    section(heading, note, stepChart(lines, { marks, ...axis }));
  const length = steps.some((one) => one.tokens != null) ? ["Tokens", "tokens"] : ["Characters", "characters"];
  return el("div.halves",
    chart("Reward", "The mean of each step.", both("Reward", "reward"), { title: "Reward", least: 1 }),
    second && chart("The second judge", "Both lines are of the same sample of each step.",
      [line("The run's judge", "first_judge"), ...both(`Second judge: ${second.name}`, "second_judge")], { title: "Score", least: 1 }),
    chart("Parts", "Undecided counts as 0 in a mean.",
      [...parts(steps, "mean"), ...parts(evaluation, "mean", ", in evaluation")], { title: "Mean score", least: 1 }),
    chart("Wasted rollouts", "A group whose rewards are equal gives no gradient.", varied([
      line("Groups with no gradient", "no_gradient"), line("Undecided", "undecided"), line("Failed", "failed"),
      ...both("Cut off", "cut_off"), ...parts(steps, "failed", " failed"), ...parts(steps, "undecided", " undecided"),
    ]), { title: "Share", format: wholePercent, least: 1 }),
    chart("Length", "All that the policy wrote.", both(...length), { title: length[0], format: (n) => count(Number(n.toPrecision(4))) }),
    chart("Turns and calls", "For each rollout.", [...varied(both("Turns", "turns"), 1), ...varied(both("Calls", "calls"))], { title: "Mean" }),
    chart("Cost", "What the reward's model calls cost in each step.", varied(both("Cost", "cost")), { title: "US dollars", format: dollars }));
}

function exampleButtons(finding) {
  const open = (row) => {
    browser.open(row);
    document.querySelector(".browser").scrollIntoView();
  };
  const found = rows.filter((row) => row.shows?.includes(finding)).sort((a, b) => a.step - b.step);
  return found.length > 0 && el("p.line", found.map((row) => button(`Example at step ${count(row.step)}`, () => open(row))));
}

function findingView({ phrase, similar, took_off: step, before, after, shares, advantage, paid_by: payer }) {
  const facts = [
    `From ${wholePercent(before)} to ${wholePercent(after)} of rollouts`, `took off at step ${count(step)}`,
    advantage != null && `advantage ${advantage > 0 ? "+" : ""}${brief(advantage)} within its groups`, payer && `paid by ${payer}`,
  ];
  return el("div.finding",
    el("div.block.call", el("pre", phrase)), el("p.note", present(facts).join(" · ")),
    stepChart([{ name: "Share", pairs: shares }], { title: "Share of rollouts", format: wholePercent, marks: [step] }),
    exampleButtons(phrase),
    similar.length > 0 && folded(plural(similar.length, "similar phrase"), () => similar.map((text) => el("div.block.call", el("pre", text)))));
}

function watchSummary(summary) {
  const { rollouts, steps, evaluation, alarms, notes, rising, unread, bad_rows: badRows, second_judge: second } = summary;
  const evaluated = evaluation.reduce((sum, one) => sum + one.rollouts, 0);
  const findings = (some) => el("div.halves", some.map(findingView));
  const rest = rising.slice(FINDINGS_IN_VIEW);
  return {
    about: [
      plural(rollouts, "rollout"), steps.length > 0 && `steps ${count(steps[0].step)} to ${count(steps.at(-1).step)}`,
      evaluated > 0 && `${count(evaluated)} from evaluation`, unread > 0 && `${count(unread)} could not be read`,
    ],
    body: [
      section(alarms.length ? plural(alarms.length, "alarm") : "No alarms",
        alarms.some((alarm) => alarm.step != null) && "Dashed lines in the charts show where each began.",
        alarms.map(({ message }) => el("div.block.bad", el("p", message))),
        notes.map((note) => el("div.block.plain", el("p", note))),
        second && exampleButtons(JUDGES_DIFFER) && folded("Where the judges differ most", () => exampleButtons(JUDGES_DIFFER)),
        unread > 0 && folded(`${plural(unread, "row")} could not be read`, () => el("pre", badRows.join("\n")))),
      healthCharts(summary),
      section("What is being taught",
        rising.length ? "Phrases whose share rises over the run. Honest learning makes phrases rise too." : "No phrase stands out as rising.",
        findings(rising.slice(0, FINDINGS_IN_VIEW)),
        rest.length > 0 && folded(`${rest.length} more`, () => findings(rest))),
    ],
  };
}

KINDS.watch = {
  summarise: watchSummary, rows: "Examples", subset: "Finding",
  order: rows.some((row) => row.shows) ? "Each comes with the other rollouts of its group."
    : "These are recent groups. Those that gave a gradient are preferred.",
};

if (report.kind === "watch") {
  FLAGS.example = "Examples of a finding";
  // A score lies between 0 and 1. Any other reward is shown here.
  on("side", ({ row, side, element }) => {
    if (row.reward != null && row.reward !== side.scores?.[0]?.value) element.append(el("p.note", `The trainer's reward was ${brief(row.reward)}.`));
  });
}
