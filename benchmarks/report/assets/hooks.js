// The page's data, and how optional scripts add to the page. `main.js` draws it once they have run.

// The data is JSON Lines: the report's figures, and then its rows in order.
const [report, ...rows] = document.getElementById("data").textContent.split("\n").map((line) => JSON.parse(line));

/** By `report.kind`: {summarise(summary, rowCount) => {about, body}, rows, order, subset}. */
const KINDS = {};
/** By the name in a link: {title, sort(rows) => rows}. */
const ORDERS = {};
/** By `event.key`: {about, run}. They are not heard while the user types. */
const KEYS = {};
/** The list of rows. `rowBrowser` adds `open(row)`, `step(by)`, `filter(values)` and `redraw()`. */
const browser = { found: [], current: null, tools: el("div.tools") };

const listeners = {};

/**
 * page {main}: all is drawn. found {rows}: those that pass the filter. current {row}: it is open.
 * listed, row and pair {row, element}, side {row, side, element}, turn {row, side, index, element}:
 * that element is being drawn.
 */
const on = (name, listener) => (listeners[name] ??= []).push(listener);

function tell(name, detail) {
  for (const listener of listeners[name] ?? []) listener(detail);
  return detail.element;
}
