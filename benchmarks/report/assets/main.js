// The data is JSON Lines: the report's figures, and then its rows in order.

const KINDS = {
  bench: { summarise: benchSummary, rows: "Rollouts", order: "Disagreements with the gold come first.", subset: "Subset" },
  score: { summarise: scoreSummary, rows: "Rollouts", order: "Disagreements and faults come first.", subset: "Subset" },
  audit: { summarise: auditSummary, rows: "Examples", order: "The worst come first.", subset: "Probe" },
};

const [report, ...rows] = document.getElementById("data").textContent.split("\n").map((line) => JSON.parse(line));
const kind = KINDS[report.kind];
const { about, body } = kind.summarise(report.summary, report.rows);
const leftOut = report.rows - rows.length;

document.title = `${report.title} · fairturn ${report.kind}`;
show(document.querySelector("main"),
  el("header", el("p.brand", `fairturn ${report.kind}`), el("h1", report.title), el("p.note", present(about).join(" · "))),
  body,
  section(kind.rows, report.rows ? kind.order : "There are none to show.",
    leftOut > 0 && el("p.advice", `${plural(leftOut, "row")} did not fit in this page. The figures above count every row.`),
    rows.length > 0 && rowBrowser(rows, kind.subset)));
