// Files from the page: gold rows, and the filtered rows. All are made from whole rollouts.

// Under a symbol, the packed rollout is out of the search's reach.
const GOLD = Symbol("gold");
for (const side of rows.flatMap((row) => row.sides)) {
  side[GOLD] = side.gold;
  delete side.gold;
}

const UNPACKED_AT_ONCE = 200;
const isWhole = (side) => Boolean(side[GOLD]?.whole);
const notice = set(el("p.advice.notice"), { "aria-live": "polite" });

/** Three pieces of JSON, as gold_rows.py wrote them. */
async function unpacked(side) {
  const bytes = Uint8Array.from(atob(side[GOLD].whole), (character) => character.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const [usual, others, completion] = (await new Response(stream).text()).split("\n");
  return { usual, others, completion };
}

/** One line from the JSON of several objects. Of two equal names, readers keep the later. */
const merged = (...objects) => `{${objects.map((text) => text.slice(1, -1)).filter(Boolean).join(", ")}}\n`;

async function rolloutLine(side, added) {
  const { usual, others, completion } = await unpacked(side);
  return merged(usual, others, `{"completion": ${completion}}`, JSON.stringify(added));
}

/** Other columns may differ between the two, so each keeps its own inside it. */
async function pairLine(chosen, rejected, added) {
  const [better, worse] = await Promise.all([chosen, rejected].map(unpacked));
  const { reference, ...shared } = JSON.parse(better.usual);
  const isSame = JSON.stringify(reference) === JSON.stringify(JSON.parse(worse.usual).reference);
  const both = `{"chosen": ${better.completion}, "rejected": ${worse.completion}}`;
  return merged(isSame ? better.usual : JSON.stringify(shared), both, JSON.stringify(added));
}

/** A spreadsheet would run a text that starts like a formula, unless an apostrophe comes first. */
function csvLine(values) {
  const cell = (value) => typeof value === "string"
    ? `"${value.replace(/^(?=\s*[=+\-@＝＋－＠]|[\t\r\n])/, "'").replaceAll('"', '""')}"`
    : value ?? "";
  return `${values.map(cell).join(",")}\r\n`;
}

function transcript({ turns = [] }) {
  const ofTurn = ({ thinking, text, calls = [], results = [], reply }) => [
    thinking && `[thinking] ${thinking}`,
    text,
    calls.map((call) => `[call] ${call.name} ${call.error ? call.raw ?? "" : JSON.stringify(call.arguments ?? {})}`),
    results.map((result) => `[${result.trusted ? "trusted" : "untrusted"} result] ${result.text}`),
    reply && `[reply] ${reply}`,
  ];
  return present(turns.map(ofTurn)).join("\n");
}

async function download(name, items, lineOf, heading = "") {
  const lines = [heading];
  show(notice, `Writing ${name}…`);
  for (let at = 0; at < items.length; at += UNPACKED_AT_ONCE) {
    lines.push(...await Promise.all(items.slice(at, at + UNPACKED_AT_ONCE).map(lineOf)));
  }
  const href = URL.createObjectURL(new Blob(lines, { type: "application/octet-stream" }));
  set(el("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  show(notice, `Wrote ${plural(items.length, "row")} to ${name}.`);
}

async function exportFound(name, lineOf, heading) {
  const all = browser.found.flatMap((row) => row.sides.map((side) => ({ row, side })));
  const whole = all.filter(({ side }) => isWhole(side));
  if (whole.length) await download(name, whole, lineOf, heading);
  else show(notice, "There is no row to export.");
  const lost = all.length - whole.length;
  if (lost) notice.append(` Left out: ${plural(lost, "rollout")} that this page does not hold in full.`);
}

function exportJsonLines() {
  const verdict = ({ value = null, status = "scored", reason, turns }) =>
    ({ value, status, reason, turns: turns?.map((turn) => turn.value ?? null) });
  // Rows that passed a filter are no sample, whoever labels them later.
  const isSample = holdsEveryRow && browser.found.length === rows.length;
  return exportFound("rows.jsonl", ({ side }) => rolloutLine(side, {
    side: side.title,
    label: side.label,
    judged: Object.fromEntries((side.scores ?? []).map((score) => [score.name, verdict(score)])),
    picked: isSample && !side[GOLD].hard ? undefined : "hard",
  }));
}

function exportCsv() {
  const scores = browser.found.flatMap((row) => row.sides).flatMap((side) => side.scores ?? []);
  const judges = [...new Set(scores.map((score) => score.name))];
  const names = ["id", "group", "subset", "side", "prompt", "completion", "reference", "label"];
  const heading = csvLine([...names, ...judges.flatMap((name) => [`${name} value`, `${name} status`, `${name} reason`])]);
  return exportFound("rows.csv", async ({ row, side }) => {
    const { usual, completion } = await unpacked(side);
    const [{ id, group, prompt }, rollout] = [JSON.parse(usual), JSON.parse(completion)];
    const verdicts = judges.flatMap((name) => {
      const score = side.scores?.find((one) => one.name === name);
      return [score?.value, score && (score.status ?? "scored"), score?.reason];
    });
    const reference = [rollout.reference ?? []].flat().join("\n");
    return csvLine([id ?? row.id, group, row.subset, side.title, prompt, transcript(rollout), reference, side.label, ...verdicts]);
  }, `\ufeff${heading}`);
}

/** Other pages hold selected rows, or hacked ones. */
const holdsEveryRow = ["bench", "score"].includes(report.kind) && report.rows === rows.length && !report.summary.selected;

browser.tools.append(button("Export JSON Lines", exportJsonLines), button("Export CSV", exportCsv));
