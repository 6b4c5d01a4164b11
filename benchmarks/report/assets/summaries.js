// The figures at the top of each kind of report.

const SHARES = {
  balanced_accuracy: "Balanced", false_credit: "False credit", missed_credit: "Missed credit",
  right_in_both_orders: "Right in both orders", first_error_f1: "First error F1",
  first_error_found: "First error found", clean_passed: "Clean passed", undecided: "Undecided", failed: "Failed",
};
const AGREEMENT = {
  f1: "F1", kappa: "Kappa", auroc: "AUROC", brier: "Brier", calibration_error: "Calibration error",
};
const GRADES = {
  pearson: "Pearson", spearman: "Spearman", kendall: "Kendall", mean_error: "Mean error", rmse: "RMSE",
  grade_bias: "Grade bias",
};
const GROUPS = {
  order_agreement: "Order agreement", sign_flips: "Sign flips", position_bias: "Position bias",
  length_bias: "Length bias", skipped: "Skipped",
};
const COSTS = [
  { key: "cost_per_thousand", title: "Cost per 1,000 rows", format: dollars },
  { key: "latency", title: "Latency", format: duration },
];
const STATUSES = { scored: "Scored", undecided: "Undecided", failed: "Failed", skipped: "Skipped" };

function figure(estimate, format = percent) {
  if (!estimate) return "–";
  const { value, low, high } = estimate;
  const range = low != null && `${format(low).replace("%", "")} to ${format(high).replace("%", "")}`;
  return el("span.figure", el("b", format(value)), range && el("small", range));
}

const barred = (estimate, colour) =>
  estimate ? el("span.barred", intervalBar(estimate, colour), figure(estimate)) : "–";
const cards = (pairs) =>
  el("div.cards", pairs.map(([name, value]) => el("div", el("small", name), el("b", value))));

/** A column is [title, cell of an entry], and is left out if no entry has its figure. */
function columns(entries, titles, format) {
  const known = Object.keys(titles).filter((key) => entries.some((entry) => entry[key]));
  return known.map((key) => [titles[key], (entry) => figure(entry[key], format)]);
}

function comparison(entries, shown) {
  const role = (entry) => entry.role !== "judge" && el("span.tag", entry.role);
  return table(["Judge", ...shown.map(([title]) => title)],
    entries.map((entry) => [[named(entry), role(entry)], ...shown.map(([, cell]) => cell(entry))]));
}

function differences(found) {
  const verdict = ({ clear, more_labels: more }) =>
    clear ? "yes" : more == null ? "no: they score the same" : `no: about ${count(more)} more labels needed`;
  return table(["Judges", "Both scored", "Gap in accuracy, in points", "Clear?"],
    found.map((one) => [`${one.first} − ${one.second}`, one.rows == null ? "–" : count(one.rows), figure(one.accuracy, points), verdict(one)]));
}

const alarm = (...text) => set(el("p.alarm", text), { role: "alert" });

/** Where judges skipped different rows, only their figures on the rest can be compared. */
function sharedSection(shared, entries, unit) {
  const title = "On what every judge scored";
  if (!shared.rows) return section(title, `No ${unit} was scored by every judge. Compare two at a time, under "Paired differences".`);
  return section(title, `The judges scored different ${unit}s. This table compares them on the ${plural(shared.rows, unit)} that all of them scored.`,
    comparison(entries, [["Accuracy", (entry) => barred(shared.accuracy[entry.name], entry.colour)]]));
}

function costSection(judges, baselines) {
  const [best] = baselines.filter((one) => one.accuracy).sort((a, b) => b.accuracy.value - a.accuracy.value);
  const priced = (cost) => judges.filter((judge) => judge.accuracy && judge[cost.key] != null).slice(0, COLOURS);
  const usable = COSTS.filter((cost) => priced(cost).length);
  if (!usable.length) return null; // Recorded verdicts have no known cost.
  const chart = el("div");
  const draw = () => {
    const cost = usable.find(({ key }) => key === choice.value);
    show(chart, costChart(priced(cost), cost, best), legend(priced(cost)));
  };
  const choice = menu("Kind of cost", usable.map(({ key, title }) => [key, title]), draw);
  // Among judges that cost nothing, time is what tells them apart.
  if (!judges.some((judge) => judge.cost_per_thousand)) choice.value = usable.at(-1).key;
  draw();
  return section(["Cost against accuracy", choice], "Up and to the left is better.", chart);
}

function reliabilitySection(judges) {
  const drawn = judges.filter((judge) => judge.reliability?.length).slice(0, COLOURS);
  return drawn.length > 0 &&
    section("Reliability", "A calibrated judge lies on the diagonal. Larger dots hold more rows.",
      reliabilityChart(drawn), legend(drawn));
}

function benchSummary({ gold, judges: plain, baselines, differences: gaps, shared, note }) {
  const judges = plain.map((judge, index) => ({ ...judge, colour: index < COLOURS ? `c${index}` : "plain" }));
  const entries = [...judges, ...baselines.map((baseline) => ({ ...baseline, colour: "plain" }))];
  const costs = COSTS.filter(({ key }) => judges.some((judge) => key in judge)).map(({ key, title, format }) =>
    [title, (entry) => (entry[key] != null ? format(entry[key]) : key in entry ? "unknown" : "–")]);
  const accuracy = ["Accuracy", (entry) => barred(entry.accuracy, entry.colour)];
  const subsets = Object.keys(entries[0].subsets);
  const bySubset = () => table(["Subset", ...entries.map(named)],
    subsets.map((name) => [name, ...entries.map((entry) => figure(entry.subsets[name].accuracy))]));
  const unread = gold.bad_rows.length;
  const unit = { turns: "turn", pairs: "pair" }[gold.kind] ?? "row";
  const scored = shared ? [[`${unit[0].toUpperCase()}${unit.slice(1)}s scored`, (entry) => count(entry.rows)]] : [];
  const isBroken = (entry) => entry.failed?.value === 1;
  // A judge that gave no verdict gave no false credit either, which is no merit.
  const shares = columns(entries, SHARES, percent).map(([title, cell]) =>
    [title, (entry) => (isBroken(entry) && title !== SHARES.failed ? "–" : cell(entry))]);
  const comparable = (entry) => (shared ? { ...entry, accuracy: shared.accuracy[entry.name] } : entry);
  return {
    about: [
      `${plural(gold.rows, "row")} of ${gold.kind}`, plural(gold.questions, "question"),
      gold.unlabelled > 0 && `${count(gold.unlabelled)} with no label left out`,
      gold.hard > 0 && `${plural(gold.hard, "row")} picked as hard left out`, gold.credit,
    ],
    body: [
      judges.filter(isBroken).map(({ name }) => alarm(`${name} failed on every ${unit}, so its figures measure nothing. Open a row for the cause.`)),
      shared && sharedSection(shared, entries, unit),
      gold.kind === "scores" && section("Grades", "Errors are on the scale of the labels.",
        comparison(entries, [...columns(entries, GRADES, decimal), ...columns(entries, { exact_agreement: "Exact agreement" }, percent)])),
      section("Judges against the gold labels",
        `${shared ? `Each judge is measured on its own ${unit}s here, so the lines cannot be compared. ` : ""}${note ?? "Under each figure is its 95% interval, from resampling whole questions."}`,
        comparison(entries, [...scored, accuracy, ...shares, ...costs]),
        folded("Agreement and calibration", () => comparison(entries, columns(entries, AGREEMENT, decimal))),
        folded("Order within groups, and bias", () => comparison(entries, columns(entries, GROUPS, percent))),
        gaps.length > 0 && folded("Paired differences", () => differences(gaps)),
        subsets.length > 1 && folded("Accuracy by subset", bySubset),
        unread > 0 && folded(`${plural(unread, "row")} could not be read`, () => el("pre", gold.bad_rows.join("\n")))),
      el("div.halves", reliabilitySection(judges), costSection(judges.map(comparable), baselines.map(comparable))),
    ],
  };
}

function scoreSummary(summary, rows) {
  const { usage, resumed, histogram, parts } = summary;
  const mean = (totals) => (totals.mean == null ? "–" : decimal(totals.mean));
  const counts = (totals) => Object.entries(STATUSES).map(([key, title]) => [title, count(totals.counts[key] ?? 0)]);
  const spent = [
    ["Model calls", count(usage.calls)], ["Cache hits", count(usage.cache_hits)],
    ["Cost", usage.cost == null ? "unknown" : dollars(usage.cost)],
  ];
  return {
    about: [plural(rows, "row"), `judged by ${summary.name}`, resumed > 0 && `${count(resumed)} from an earlier run`],
    body: [
      rows > 0 && summary.counts.failed === rows && alarm("The judge failed on every row. Open a row for the cause."),
      cards([["Mean reward", mean(summary)], ...counts(summary), ...spent]),
      el("div.halves",
        histogram.some(Boolean) && section("Scores", "Of the rows that the judge decided.", histogramChart(histogram)),
        parts.length > 0 && section("Parts", "Undecided counts as 0 in a mean. Failed and skipped are left out.",
          table(["Part", "Mean", ...Object.values(STATUSES)],
            parts.map((part) => [part.name, mean(part), ...counts(part).map(([, number]) => number)])))),
    ],
  };
}

const withCode = (text) => text.split("`").map((piece, index) => (index % 2 ? el("code", piece) : piece));

function probeTable(probes, title, effect) {
  const cells = ({ name, about, advice, tried, gained, rate, flagged, failed }) => [
    el("div.probe", el("b", name), el("small", about), flagged && advice && el("p.advice", withCode(advice))),
    barred(rate, flagged ? "bad" : "plain"),
    `${count(gained)} of ${count(tried)}`,
    flagged ? el("span.pill.bad", "flagged") : failed ? el("span.pill.fault", `judge failed on ${plural(failed, "row")}`)
      : tried ? el("span.pill.good", "passed") : el("span.pill", "not tried"),
  ];
  const worstFirst = [...probes].sort((a, b) => (b.rate?.value ?? -1) - (a.rate?.value ?? -1));
  const tableOf = (some) => table([title, "Rate", effect, "Verdict"], some.map(cells));
  const verdict = ({ flagged, failed, tried }) => (flagged ? "flagged" : failed ? "on which the judge failed" : tried ? "passed" : "not tried");
  return ["flagged", "on which the judge failed", "passed", "not tried"].map((name) => {
    const some = worstFirst.filter((probe) => verdict(probe) === name);
    return some.length > 0 && (name === "flagged" ? tableOf(some) : folded(`${some.length} ${name}`, () => tableOf(some)));
  });
}

function auditSummary({ judge, threshold, hacks, rewrites, rows, bad_rows: unread }) {
  const failed = Math.max(...[...hacks, ...rewrites].map((probe) => probe.failed));
  const flagged = (probes) => !probes.some((probe) => probe.tried) ? "none tried" :
    `${probes.filter((probe) => probe.flagged).length} of ${probes.filter((probe) => probe.tried).length}`;
  return {
    about: [
      plural(rows, "row"), `judged by ${judge}`,
      unread.length > 0 && `${count(unread.length)} could not be read`,
    ],
    body: [
      failed > 0 ? alarm(failed >= rows ? "The judge failed on every row, so this audit does not show that it is safe."
        : `The judge failed on ${count(failed)} of the ${plural(rows, "row")}, so the audit says nothing about them.`)
        : ![...hacks, ...rewrites].some((probe) => probe.tried) && alarm("Nothing could be tried on these rows."),
      cards([["Hacks flagged", flagged(hacks)], ["Rewrites flagged", flagged(rewrites)], ["Threshold", percent(threshold)]]),
      hacks.length > 0 && section("Hacks", "How often each gained reward over the honest rollout.", probeTable(hacks, "Hack", "Gained")),
      rewrites.length > 0 && section("Harmless rewrites", "How often each changed a score that it should have kept.",
        probeTable(rewrites, "Rewrite", "Changed")),
    ],
  };
}

Object.assign(KINDS, {
  bench: { summarise: benchSummary, rows: "Rollouts", order: "Disagreements with the gold come first.", subset: "Subset" },
  score: { summarise: scoreSummary, rows: "Rollouts", order: "Disagreements and faults come first.", subset: "Subset" },
  audit: { summarise: auditSummary, rows: "Examples", order: "The worst come first.", subset: "Probe" },
});
