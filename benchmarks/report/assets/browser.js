// The list of rows and its filters. Only one page of the list is ever drawn.

const PAGE_ROWS = 50;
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
  (row.text ??= stringsIn([row.id, row.subset, row.sides]).join("\n").toLowerCase());

function hasFlag(row, flag, judge) {
  if (judge && flag === "wrong") return row.wrong?.includes(judge);
  if (!judge || !(flag in STATUSES)) return row.flags?.includes(flag);
  const scores = row.sides.flatMap((side) => scoresOf(side, judge));
  return scores.some((score) => [score, ...(score.turns ?? [])].some((one) => one.status === flag));
}

/** A turn judge has no outcome to show, so the list gives the mean of its turns. */
function listedPill(name, score) {
  const judged = (score.turns ?? []).filter((turn) => turn.value != null || turn.status === "undecided");
  if (score.status !== "skipped" || !judged.length) return pill(name, score);
  const total = judged.reduce((sum, turn) => sum + (turn.value ?? 0), 0);
  return pill(`${name} turns`, { value: total / judged.length });
}

function listed(row, judge) {
  const [first] = row.sides;
  const question = first.prompt?.findLast((message) => message.role === "user")?.text ?? "";
  const pills = row.sides.length > 1
    ? row.sides.map((side) => listedPill(side.title, scoresOf(side, judge)[0]))
    : scoresOf(first, judge).map((score) => listedPill(score.name, score));
  const isWrong = hasFlag(row, "wrong", judge);
  return [
    el("span.head", el("b", row.id), isWrong && el("span.tag.bad", "disagrees")),
    el("span.question", question.slice(0, 200)),
    el("span.line", row.sides.length === 1 && goldPill(first.label), pills.slice(0, MOST_PILLS),
      pills.length > MOST_PILLS && el("small", `+${pills.length - MOST_PILLS}`)),
  ];
}

function filtersFor(rows, subsetName, onchange) {
  const tally = (values) => values.reduce((map, v) => map.set(v, (map.get(v) ?? 0) + 1), new Map());
  const flags = new Set(rows.flatMap((row) => row.flags ?? []));
  const subsets = [...tally(rows.flatMap((row) => row.subset ?? []))].sort((a, b) => b[1] - a[1]);
  const judges = rows[0].sides[0].scores.map(({ name }) => [name, name]);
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

function rowBrowser(subsetName) {
  const [list, detail] = [el("div.list"), el("article")];
  const status = set(el("span"), { role: "status" });
  const filters = filtersFor(rows, subsetName, refilter);
  const turnPage = (pages) => pick((page + pages) * PAGE_ROWS);
  const [previous, next] = [button("Previous", () => turnPage(-1)), button("Next", () => turnPage(1))];
  let found, page, picked;

  function refilter() {
    const { search, flag, judge, subset, order } = Object.fromEntries(Object.entries(filters).map(([k, f]) => [k, f.value]));
    const phrase = search.trim().toLowerCase();
    found = rows.filter((row) =>
      (!flag || hasFlag(row, flag, judge)) && (!subset || row.subset === subset) &&
      (!phrase || searchText(row).includes(phrase)));
    if (judge) found.sort((a, b) => !hasFlag(a, "wrong", judge) - !hasFlag(b, "wrong", judge));
    if (order) found = ORDERS[order].sort(found);
    tell("found", { rows: (browser.found = found) });
    page = null;
    pick(0);
  }

  function drawPage() {
    const start = page * PAGE_ROWS;
    const shown = found.slice(start, start + PAGE_ROWS);
    show(list, shown.map((row, k) => tell("listed", { row, element: button(listed(row, filters.judge.value), () => pick(start + k)) })));
    list.scrollTop = 0;
    show(status, found.length ? `${count(start + 1)}–${count(start + shown.length)} of ${count(found.length)}` : "No rows");
    previous.disabled = page === 0;
    next.disabled = start + PAGE_ROWS >= found.length;
  }

  function pick(index) {
    picked = index;
    if (page !== Math.floor(index / PAGE_ROWS)) {
      page = Math.floor(index / PAGE_ROWS);
      drawPage();
    }
    [...list.children].forEach((item, k) => item.setAttribute("aria-current", k === index % PAGE_ROWS));
    show(detail, found.length ? rowView(found[index], filters.judge.value) : el("p.note", "No row fits these filters."));
    detail.scrollTop = 0;
    tell("current", { row: (browser.current = found[index] ?? null) });
  }

  list.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !found[picked + step]) return;
    event.preventDefault();
    pick(picked + step);
    list.children[picked % PAGE_ROWS].focus();
  });
  Object.assign(browser, {
    step: (by) => found[picked + by] && pick(picked + by),
    redraw() { drawPage(); pick(picked); },
    filter(values) {
      for (const [name, control] of Object.entries(filters)) control.value = values[name] ?? "";
      refilter();
    },
    open(row) {
      if (!found.includes(row)) browser.filter({});
      pick(found.indexOf(row));
    },
  });
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea") || !KEYS[event.key]) return;
    event.preventDefault();
    KEYS[event.key].run(event);
  });
  refilter();
  return [
    el("div.filters", Object.values(filters), browser.tools),
    el("div.browser", el("nav", list, el("div.pager", previous, status, next)), detail),
  ];
}
