// The list beside the open row, with its links and keys. Only one page of the list is ever drawn.

const PAGE_ROWS = 50;

/** The address of a row among the filters. Ids may repeat, and then `n` says which. */
function addressOf(values, row) {
  const twins = row ? rows.filter((one) => one.id === row.id) : [];
  const all = { ...values, row: row?.id, n: twins.length > 1 && twins.indexOf(row) };
  return `#${new URLSearchParams(Object.entries(all).filter(([, value]) => value))}`;
}

function rowBrowser(subsetName) {
  const [list, detail] = [el("div.list"), set(el("article"), { tabindex: -1 })];
  const status = set(el("span"), { role: "status" });
  const filters = filtersFor(rows, subsetName, (event) => {
    frame.classList.remove("reading");
    refilter(event ? null : found[picked]); // Typing keeps the open row for as long as it fits.
  });
  const turnPage = (pages) => pick((page + pages) * PAGE_ROWS);
  const [previous, next] = [button("Previous", () => turnPage(-1)), button("Next", () => turnPage(1))];
  const frame = el("div.browser", el("nav", list, el("div.pager", previous, status, next)), detail);
  const chosen = () => Object.fromEntries(Object.entries(filters).map(([name, control]) => [name, control.value]));
  const address = () => addressOf({ ...chosen(), view: isGrouped && "group" }, found[picked]);
  let found, page, picked, addressTimer, isGrouped = false, isStarted = false;

  function refilter(wanted) {
    const { search, flag, judge, subset, order } = chosen();
    const phrase = search.trim().toLowerCase();
    found = rows.filter((row) =>
      (!flag || hasFlag(row, flag, judge)) && (!subset || row.subset === subset) &&
      (!phrase || searchText(row).includes(phrase)));
    if (judge) found.sort((a, b) => !hasFlag(a, "wrong", judge) - !hasFlag(b, "wrong", judge));
    if (order) found = ORDERS[order].sort(found);
    tell("found", { rows: (browser.found = found) });
    page = null;
    pick(Math.max(0, found.indexOf(wanted)));
  }

  function drawPage() {
    const start = page * PAGE_ROWS;
    const shown = found.slice(start, start + PAGE_ROWS);
    const open = (index) => {
      pick(index);
      read();
    };
    show(list, shown.map((row, k) => tell("listed", { row, element: button(listed(row, filters.judge.value), () => open(start + k)) })));
    show(status, found.length ? `${count(start + 1)}–${count(start + shown.length)} of ${count(found.length)}` : "No rows");
    previous.disabled = page === 0;
    next.disabled = start + PAGE_ROWS >= found.length;
  }

  /** A phone shows the list or the row, never both. */
  function read() {
    frame.classList.add("reading");
    if (list.offsetParent) return;
    detail.focus({ preventScroll: true });
    frame.scrollIntoView();
  }

  function back() {
    frame.classList.remove("reading");
    list.children[picked % PAGE_ROWS]?.focus();
  }

  function group() {
    isGrouped = !isGrouped;
    pick(picked);
  }

  const controls = ({ peers }) => [
    el("span.narrow", button("‹ List", back),
      [[-1, "↑", "Row above"], [1, "↓", "Row below"]].map(([by, text, name]) => set(button(text, () => browser.step(by)), { "aria-label": name }))),
    peers.length > 1 && set(button(`Compare all ${count(peers.length)}`, group), { "aria-pressed": isGrouped }),
    set(el("a", "Link"), { href: address(), title: "The address of this row, with these filters" }),
  ];

  function pick(index, isRedraw = false) {
    const [wasInList, wasInRow] = [list, detail].map((part) => part.contains(document.activeElement));
    const [row, scrolled] = [found[(picked = index)], detail.scrollTop];
    if (isRedraw || page !== Math.floor(index / PAGE_ROWS)) {
      page = Math.floor(index / PAGE_ROWS);
      drawPage();
    }
    // The list is one stop for the Tab key.
    const item = list.children[index % PAGE_ROWS];
    for (const one of list.children) set(one, { "aria-current": one === item, tabindex: one === item ? 0 : -1 });
    if (item) list.scrollTop = Math.min(item.offsetTop, Math.max(list.scrollTop, item.offsetTop + item.offsetHeight - list.clientHeight));
    show(detail, row ? rowView(row, filters.judge.value, isGrouped, controls(row)) : el("p.note", "No row fits these filters."));
    detail.scrollTop = isRedraw ? scrolled : 0;
    (wasInList ? item : wasInRow ? detail : null)?.focus({ preventScroll: true });
    clearTimeout(addressTimer); // Browsers limit how often the address may change.
    if (isStarted) addressTimer = setTimeout(() => history.replaceState(null, "", address()), TYPING_PAUSE_MS);
    tell("current", { row: (browser.current = row ?? null) });
  }

  function follow() {
    const values = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    const row = rows.filter(({ id }) => id === values.row)[values.n ?? 0];
    isGrouped = values.view === "group";
    browser.filter(values, row);
    if (row) browser.open(row);
    else if (values.row) detail.prepend(el("p.advice", `This page has no row ${values.row}.`));
    if (row) read();
    if (location.hash.includes("=")) frame.parentElement.scrollIntoView();
  }

  Object.assign(browser, {
    step: (by) => found[picked + by] && pick(picked + by),
    redraw: () => pick(picked, true),
    filter(values, wanted) {
      for (const [name, control] of Object.entries(filters)) {
        control.value = values[name] ?? "";
        if (control.selectedIndex < 0) control.value = "";
      }
      refilter(wanted);
    },
    open(row) {
      frame.classList.add("reading");
      if (found.includes(row)) pick(found.indexOf(row));
      else browser.filter({}, row);
    },
  });
  const move = (by) => () => {
    browser.step(by);
    frame.scrollIntoView({ block: "nearest" });
  };
  const toggleSource = () => {
    showsSource = !showsSource;
    browser.redraw();
  };
  const help = listenForKeys({
    j: { about: "Next row", run: move(1) },
    k: { about: "Previous row", run: move(-1) },
    "/": { about: "Search", run: () => filters.search.focus() },
    g: { about: "Compare the question's rollouts", run: group },
    s: { about: "Show every text's source", run: toggleSource },
    Escape: { about: "Back to the list", run: back },
  });
  list.addEventListener("keydown", (event) => {
    if (event.key === "ArrowRight") detail.focus();
    const to = { ArrowDown: picked + 1, ArrowUp: picked - 1, Home: 0, End: found.length - 1 }[event.key];
    if (!found[to]) return;
    event.preventDefault();
    pick(to);
  });
  filters.search.addEventListener("keydown", (event) => {
    if (!["Enter", "Escape", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    refilter(found[picked]);
    back();
  });
  addEventListener("hashchange", follow);
  browser.start = () => {
    follow();
    isStarted = true;
  };
  return [el("div.filters", Object.values(filters), browser.tools), frame, help];
}
