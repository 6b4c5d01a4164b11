// A text as its writer meant it: maths, code and diffs. Its source is a click away.

const MOST_FORMULAS = 400;
const MOST_COLOURED_LINES = 2000;
const FENCE = /^ {0,8}(`{3,9})([\w+#-]{0,20})[ \t]*\r?\n([^]*?)(?:^ {0,8}\1`*[ \t]*\r?$\n?|(?![^]))/gm;
const DIFF_START = /^(?:diff --git |--- .*\n\+\+\+ |@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@|\*\*\* Begin Patch)/m;
const CODE_START = /^(?:(?:async )?def \w+\(|class \w+[:(]|import [\w.]+(?: as \w+)?$|from [\w.]+ import |#include ?[<"]|#!\/)/m;
const BRACED = (depth) => String.raw`\{(?:[^{}]${depth ? `|${BRACED(depth - 1)}` : ""}){0,500}\}`;
const INLINE = new RegExp([
  "`(?<code>[^`\\n]{1,500})`",
  String.raw`\\\$`,
  String.raw`\$\$(?<apart>[^]{1,2000}?)\$\$`,
  String.raw`\\\[(?<bracketed>[^]{1,2000}?)\\\]`,
  String.raw`\\\((?<inline>[^]{1,2000}?)\\\)`,
  String.raw`(?<environment>\\begin\{(?<name>[a-zA-Z]{1,12}\*?)\}[^]{1,2000}?\\end\{\k<name>\})`,
  String.raw`(?<boxed>\\boxed${BRACED(4)})`,
  String.raw`\$(?<dollars>(?:\\.|[^$\\\n]){1,500})\$`,
].join("|"), "g");

/** Whether every text starts as its source. */
let showsSource = false;

function inlineView(text, budget) {
  const [pieces, pattern] = [[], new RegExp(INLINE)];
  let done = 0;
  for (let found; budget.formulas > 0 && (found = pattern.exec(text)); ) {
    const { code, apart, bracketed, inline, environment, boxed, dollars: between } = found.groups;
    if (between && !isInlineMaths(between, text.charAt(pattern.lastIndex))) {
      pattern.lastIndex = found.index + 1; // The second sign may open a formula.
      continue;
    }
    const [large, small] = [apart ?? bracketed ?? environment, inline ?? boxed ?? between];
    budget.formulas--;
    const piece = code ? el("code", code) : (large ?? small) && typeset(large ?? small, Boolean(large) && !budget.isOneLine);
    if (!piece) continue;
    const [before, isApart] = [text.slice(done, found.index), piece.matches(".apart")];
    pieces.push(isApart ? before.trimEnd() : before, piece);
    done = pattern.lastIndex + (isApart ? text.slice(pattern.lastIndex).match(/^\s*/)[0].length : 0);
  }
  return [...pieces, text.slice(done)];
}

function diffView(text) {
  const kind = (line) => (/^(?:diff |index |--- |\+\+\+ |@@|\*\*\* )/.test(line) ? ".hunk" : { "+": ".added", "-": ".removed" }[line[0]] ?? "");
  const lines = text.split(/(?<=\n)/);
  return el("code.listing.diff", lines.slice(0, MOST_COLOURED_LINES).map((line) => el(`span${kind(line)}`, line)),
    lines.slice(MOST_COLOURED_LINES).join(""));
}

const codeView = (text, language) =>
  /^(?:diff|patch)$/.test(language) || DIFF_START.test(text) ? diffView(text) : el("code.listing", text);

/** Outside fences, a diff or a program runs from its first line to the end. */
function unfencedView(text, budget) {
  const start = Math.min(...[DIFF_START, CODE_START].map((pattern) => pattern.exec(text)?.index ?? Infinity));
  return [inlineView(text.slice(0, start), budget), start < text.length && codeView(text.slice(start))];
}

function proseView(text) {
  const [pieces, budget] = [[], { formulas: MOST_FORMULAS }];
  let done = 0;
  for (const found of text.matchAll(FENCE)) {
    const [whole, , language, code] = found;
    pieces.push(unfencedView(text.slice(done, found.index), budget), codeView(code, language));
    done = found.index + whole.length;
  }
  return [pieces, unfencedView(text.slice(done), budget)];
}

const answerView = (text) => (text.length <= LONGEST_FORMULA && isBareFormula(text) && typeset(text)) || proseView(text);
const outputView = (text) => (DIFF_START.test(text) ? diffView(text) : text);

const QUOTED = /(?<=^|[\s(])(?:"([^"\n]{1,600})"|'((?:\\.|[^'\\\n]){1,600})')(?=$|[\s:;,.)])/g;
const ESCAPE = /\\(?:x[\da-f]{2}|u[\da-f]{4}|U000[\da-f]{5}|[\\'nrt])/g;
const NO_ESCAPE = /\\(?:t(?:imes|ext|heta|an|au|o|frac|ilde|riangle)|n(?:eq?|u|ot|abla|otin)|r(?:ight|ho|m|angle|floor|ceil))(?:bf|it|rm|arrow)?(?![a-z])/;

/** Rules quote a text that has a line break as Python does, with every backslash doubled. */
function unescaped(text) {
  if (text.replace(ESCAPE, "").includes("\\") || NO_ESCAPE.test(text.replaceAll("\\\\", ""))) return text;
  return text.replace(ESCAPE, (escape) => {
    if (escape.length === 2) return "nrt".includes(escape[1]) ? " " : escape[1];
    const character = String.fromCodePoint(parseInt(escape.slice(2), 16));
    return /\p{C}/u.test(character) ? escape : character;
  });
}

function reasonView(text) {
  if (text.includes("```")) return proseView(text);
  const pieces = [];
  let done = 0;
  for (const found of [...text.matchAll(QUOTED)].slice(0, 20)) {
    if (!/[\\^]/.test(found[0])) continue;
    const inner = found[2] ? unescaped(found[2]) : found[1];
    pieces.push(proseView(text.slice(done, found.index)), '"', answerView(inner), '"');
    done = found.index + found[0].length;
  }
  return [pieces, proseView(text.slice(done))];
}

/** The text in `element` as `view` draws it, and a button for its source if that differs. */
function withSource(element, text, view) {
  const drawn = present([view(text)]);
  if (drawn.every((piece) => typeof piece === "string") && drawn.join("") === text) return fill(element, {}, [text]);
  let isSource;
  const draw = (wanted) => {
    show(element, (isSource = wanted) ? text : drawn);
    toggle.setAttribute("aria-pressed", isSource);
  };
  const toggle = set(button("Source", () => draw(!isSource)), { class: "source" });
  draw(showsSource);
  return [toggle, element];
}
