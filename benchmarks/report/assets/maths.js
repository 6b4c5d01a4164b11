// LaTeX as MathML. Temml parses it, and only listed elements and attributes reach the page.

const LONGEST_FORMULA = 2000;
const DEEPEST_FORMULA = 20;
const MOST_MATH_NODES = 3000;
const MATH_TAGS = new Set(`math menclose mfrac mi mmultiscripts mn mo mover mpadded mprescripts mroot mrow mspace msqrt
  mstyle msub msubsup msup mtable mtd mtext mtr munder munderover none`.split(/\s+/));
const MATH_ATTRIBUTES = new Set(`accent accentunder columnalign display displaystyle fence form largeop linethickness lspace
  mathvariant maxsize minsize movablelimits notation rspace scriptlevel separator stretchy symmetric width`.split(/\s+/));
const MATH_STYLES = /^(padding|border|math|textAlign|fontWeight|fontStyle)/;
// A policy must not hide what it wrote from the reader, so these stay as source.
const HIDING = new RegExp(String.raw`\\(?:[gex]?def|let|futurelet|(?:re)?newcommand|providecommand|[hv]?phantom|(?:text|f)?color(?:box)?` +
  String.raw`|(?:math)?[lrc]lap|smash|m?kern|[hm]skip|hspace|raise(?:box)?|lower|rule|label|mathchoice|TextOrMath|toggle|(?:text|math)tip)(?![a-zA-Z])|\\@`);

function depthOf(tex) {
  let [depth, deepest] = [0, 0];
  for (const [mark] of tex.matchAll(/[{}]|\\(?:left|right|begin|end)\b/g)) {
    deepest = Math.max(deepest, (depth += /\{|left|begin/.test(mark) ? 1 : -1));
  }
  return deepest;
}

function mathNode(node, budget) {
  if (--budget.nodes < 0) throw new RangeError("too large");
  if (typeof node.text === "string") return node.text;
  const children = (node.children ?? []).map((child) => mathNode(child, budget));
  if (!node.type) return children;
  if (!MATH_TAGS.has(node.type)) throw new RangeError("not allowed");
  const attributes = Object.fromEntries(Object.entries(node.attributes).filter(([name]) => MATH_ATTRIBUTES.has(name)));
  const element = document.createElementNS("http://www.w3.org/1998/Math/MathML", node.type);
  for (const [name, value] of Object.entries(node.style ?? {})) if (MATH_STYLES.test(name)) element.style[name] = value;
  return fill(element, { ...attributes, class: node.classes?.join(" ") || null }, children);
}

/** Null if it cannot be typeset, or should not be. */
function typeset(tex, displayMode = false) {
  if (tex.length > LONGEST_FORMULA || HIDING.test(tex) || depthOf(tex) > DEEPEST_FORMULA) return null;
  // A policy's % is a per cent sign, and starts no comment. A numbered line needs no table.
  const plain = tex.replace(/\\[^]|%/g, (found) => (found === "%" ? "\\%" : found)).replace(/\\tag\*?\{([^{}]*)\}/g, "\\qquad\\text{($1)}");
  try {
    const options = { displayMode, throwOnError: true, trust: false, maxExpand: 500, maxSize: [5, 50], wrap: "tex" };
    const math = mathNode(temml.__renderToMathMLTree(plain, options), { nodes: MOST_MATH_NODES });
    return set(el(displayMode ? "span.maths.apart" : "span.maths", math), { title: tex });
  } catch {
    return null;
  }
}

/** Whether a text with no delimiters is one formula, as references and quoted answers often are. */
const isBareFormula = (text) => /\\[a-zA-Z]{2}|[\^_]\{|\w\^\w/.test(text) && !/\$|\\[([]|^\w:\\/.test(text) && !hasWords(text);
const hasWords = (tex) => /[a-zA-Z]{4}|[a-zA-Z]{2} [a-zA-Z]{2,}\b.* [a-zA-Z]{3}/
  .test(tex.replace(/\\(?:text|math|operatorname|mbox|begin|end)[a-z]*\{[^{}]*\}|\\[a-zA-Z]+/g, "#"));

/** Between two dollar signs: maths, and not the words from one price or shell variable to the next. */
function isInlineMaths(tex, after) {
  if (/^\d/.test(after)) return false;
  const [isOpen, isTight] = [/^\s/.test(tex), !/^\s|\s$/.test(tex)];
  if (!isTight) return isOpen && /\s$/.test(tex) && (/\\[a-zA-Z]/.test(tex) || !hasWords(tex) && !/^ ?[\d.,]+ (?:[a-zA-Z]{2,} )*$/.test(tex));
  if (/^[a-zA-Z{(]/.test(after) && /[/:;,"'(=-]$/.test(tex)) return false;
  return /\\[a-zA-Z]/.test(tex) || !/\s/.test(tex) || !/[a-z]{2,} [a-z]{2}|^[\d.,]+ [a-z]{2}/.test(tex);
}
