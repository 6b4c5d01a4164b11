// Elements and numbers. Strings only ever become text nodes: nothing here parses markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of present(children)) element.append(child);
  return element;
}

/** `selector` is a tag and its classes, such as "p.note". */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), { class: classes.join(" ") || null }, children);
}

const set = (element, attributes) => fill(element, attributes, []);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const show = (element, ...children) => element.replaceChildren(...present(children));

const count = (number) => number.toLocaleString("en");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const decimal = (number) => number.toFixed(3);
const brief = (number) => String(Number(number.toPrecision(3)));
const dollars = (amount) => `$${brief(amount)}`;
const duration = (seconds) => (seconds < 1 ? `${brief(1000 * seconds)} ms` : `${brief(seconds)} s`);
const points = (share) => `${share > 0 ? "+" : ""}${(100 * share).toFixed(1)}`;

const section = (title, note, ...children) =>
  el("section", el("h2", title), note && el("p.note", note), children);

function table(header, rows) {
  const head = el("thead", el("tr", header.map((title) => el("th", title))));
  const body = el("tbody", rows.map((cells) => el("tr", cells.map((cell) => el("td", cell)))));
  return el("div.scroll", el("table", head, body));
}

/** Its content is built when it is first opened. */
function folded(title, build) {
  const details = el("details", el("summary", title));
  details.addEventListener("toggle", () => fill(details, {}, [build()]), { once: true });
  return details;
}

function menu(name, choices, onchange) {
  const options = choices.map(([value, text]) => set(el("option", text), { value }));
  return set(el("select", options), { "aria-label": name, onchange });
}

const button = (text, onclick) => set(el("button", text), { type: "button", onclick });
