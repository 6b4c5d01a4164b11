// Charts, as SVG. The style sheet has a colour for each of the classes c0 to c7.

const COLOURS = 8;
const PLOT = { width: 560, height: 250, left: 52, right: 535, top: 14, bottom: 204 };
const FIFTHS = [0, 0.2, 0.4, 0.6, 0.8, 1];
const wholePercent = (share) => `${Math.round(100 * share)}%`;
const tip = (text) => svg("title", {}, text);

/** A figure from 0 to 1 and its interval, on a track. */
function intervalBar({ value, low, high }, colour) {
  const x = (share) => 5 + 130 * share;
  const line = (from, to, kind) => svg("line", { x1: x(from), x2: x(to), y1: 7, y2: 7, class: kind });
  return svg("svg", { viewBox: "0 0 140 14", class: `interval ${colour}`, "aria-hidden": true },
    line(0, 1, "track"), line(low ?? value, high ?? value, "range"),
    svg("circle", { cx: x(value), cy: 7, r: 4 }));
}

/** Round ticks from 0 that reach `most`. */
function ticksTo(most, smallestStep = 0) {
  const power = 10 ** Math.floor(Math.log10((most || 1) / 5));
  const round = [1, 2, 5, 10].map((n) => n * power).find((n) => 5 * n >= (most || 1));
  const step = Math.max(round, smallestStep);
  return Array.from({ length: Math.ceil((most || 1) / step) + 1 }, (_, index) => index * step);
}

/** Each axis is {title, ticks, format}. `draw` gets the two scales and returns the marks. */
function plot(across, up, draw) {
  const { width, height, left, right, top, bottom } = PLOT;
  const x = (value) => left + ((right - left) * value) / across.ticks.at(-1);
  const y = (value) => bottom - ((bottom - top) * value) / up.ticks.at(-1);
  const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, text);
  const about = `${up.title} against ${across.title.toLowerCase()}`;
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, class: "plot", role: "img", "aria-label": about },
    up.ticks.map((tick) => [
      svg("line", { x1: left, x2: right, y1: y(tick), y2: y(tick), class: "grid" }),
      label(up.format(tick), { x: left - 9, y: y(tick) + 4, "text-anchor": "end" }),
    ]),
    across.ticks.map((tick) => label(across.format(tick), { x: x(tick), y: bottom + 20 })),
    label(across.title, { x: (left + right) / 2, y: height - 6 }),
    label(up.title, { transform: `translate(9 ${(top + bottom) / 2}) rotate(-90)` }),
    draw(x, y));
}

const named = (judge) => el(`span.name.${judge.colour}`, el("i"), judge.name);
const legend = (judges) => el("p.legend", judges.map(named));

function reliabilityChart(judges) {
  const across = { title: "Judge's score", ticks: FIFTHS, format: brief };
  return plot(across, { ...across, title: "Mean gold label" }, (x, y) => [
    svg("line", { x1: x(0), y1: y(0), x2: x(1), y2: y(1), class: "guide" }),
    judges.map(({ name, colour, reliability: bins }) => {
      const total = bins.reduce((sum, bin) => sum + bin.rows, 0);
      return svg("g", { class: colour },
        svg("polyline", { points: bins.map((bin) => `${x(bin.score)},${y(bin.label)}`).join(" ") }),
        bins.map(({ score, label, rows }) =>
          svg("circle", { cx: x(score), cy: y(label), r: 3 + 6 * Math.sqrt(rows / total) },
            tip(`${name}: ${count(rows)} scored about ${brief(score)}, mean label ${brief(label)}`))));
    }),
  ]);
}

/** `cost` is {key, title, format}, and `baseline` is the one to beat. */
function costChart(judges, cost, baseline) {
  const across = { ...cost, ticks: ticksTo(Math.max(...judges.map((judge) => judge[cost.key]))) };
  return plot(across, { title: "Accuracy", ticks: FIFTHS, format: wholePercent }, (x, y) => {
    const level = baseline && y(baseline.accuracy.value);
    return [
      baseline && svg("line", { x1: PLOT.left, x2: PLOT.right, y1: level, y2: level, class: "guide" }),
      baseline && svg("text", { x: PLOT.right, y: level + 14, class: "level" }, `baseline: ${baseline.name}`),
      judges.map(({ name, colour, accuracy: { value, low, high }, [cost.key]: spent }) =>
        svg("g", { class: colour },
          svg("line", { x1: x(spent), x2: x(spent), y1: y(low ?? value), y2: y(high ?? value), class: "range" }),
          svg("circle", { cx: x(spent), cy: y(value), r: 6 }),
          tip(`${name}: ${percent(value)} for ${cost.format(spent)}`))),
    ];
  });
}

function histogramChart(bins) {
  const up = { title: "Rows", ticks: ticksTo(Math.max(...bins), 1), format: count };
  return plot({ title: "Score", ticks: FIFTHS, format: brief }, up, (x, y) =>
    bins.map((rows, index) => {
      const [from, to] = [x(index / bins.length), x((index + 1) / bins.length)];
      const box = { x: from + 2, width: to - from - 4, y: y(rows), height: y(0) - y(rows), rx: 3 };
      return svg("rect", { ...box, class: "c0" }, tip(plural(rows, "row")));
    }));
}
