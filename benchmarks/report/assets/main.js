// Draws the page, once every other script has added its part.

const kind = KINDS[report.kind];
const { about, body } = kind.summarise(report.summary, report.rows);
const leftOut = report.rows - rows.length;
const main = document.querySelector("main");

document.title = `${report.title} · fairturn ${report.kind}`;
show(main,
  el("header", el("p.brand", `fairturn ${report.kind}`), el("h1", report.title), el("p.note", present(about).join(" · "))),
  body,
  section(kind.rows, report.rows ? kind.order : "There are none to show.",
    leftOut > 0 && el("p.advice", `${plural(leftOut, "row")} did not fit in this page. The figures above count every row.`),
    rows.length > 0 && rowBrowser(kind.subset)));
browser.start?.();
tell("page", { main });
