// Ties each code to its words: choosing either shows the other.
// The server counts offsets in code points, where JavaScript's strings count UTF-16 units.

const text = document.getElementById("text");
const STRONGEST_FIRST = ["pending", "accepted", "rejected", "aside", "suggested"];

export const rows = (scope = document) => [...scope.querySelectorAll(".code")];
export const current = () => document.querySelector(".code.current");
const keysOf = (piece) => piece.dataset.keys?.split(" ") ?? [];
const passageOf = (line) => text.querySelector(`.passage[data-line="${line}"]`);

function rowsOf(mark) {
  const strength = (row) => STRONGEST_FIRST.indexOf(row.dataset.state);
  const found = keysOf(mark).map((key) => document.getElementById(key));
  return found.filter((row) => row?.matches(".code")).sort((a, b) => strength(a) - strength(b));
}

const marksOf = (item) => [...text.querySelectorAll(`mark[data-keys~="${item.id}"]`)];
export const openStatements = () => [...document.querySelectorAll(".statement:not([hidden])")];
export const statementAt = (mark) => openStatements().find(({ id }) => keysOf(mark).includes(id));

// A statement has its code once its own coder has one for some of its words, or the reviewer gave them one.
function hasCode(statement) {
  const isFor = (row) => row.dataset.state === "accepted" && (row.dataset.span || row.closest(".coder").contains(statement));
  return marksOf(statement).flatMap(rowsOf).some(isFor);
}

export function spanOf(statement) {
  const [marks, range] = [marksOf(statement), new Range()];
  range.setStartBefore(marks[0]);
  range.setEndAfter(marks.at(-1));
  marks[0].scrollIntoView({ block: "nearest" });
  return spanIn(range);
}

export function paint() {
  const chosen = current()?.id;
  for (const statement of document.querySelectorAll(".statement")) statement.hidden = hasCode(statement);
  const open = openStatements().map(({ id }) => id);
  for (const mark of text.querySelectorAll("mark")) {
    const state = rowsOf(mark)[0]?.dataset.state ?? "suggested";
    mark.dataset.state = keysOf(mark).some((key) => open.includes(key)) && state !== "pending" ? "uncoded" : state;
    mark.classList.toggle("current", keysOf(mark).includes(chosen));
  }
  const coded = rows().filter((row) => ["accepted", "pending"].includes(row.dataset.state));
  for (const badge of text.querySelectorAll(".uncoded")) {
    const passage = badge.closest("tr").querySelector(".passage");
    badge.hidden = !passage.textContent.trim() || coded.some((row) => row.dataset.line === passage.dataset.line);
  }
}

export const chosenLine = () => text.querySelector("tr.chosen .passage")?.dataset.line;
export const uncodedLines = () => [...text.querySelectorAll("tr:has(.uncoded:not([hidden])) .passage")].map(({ dataset }) => dataset.line);

export function chooseLine(line) {
  text.querySelector("tr.chosen")?.classList.remove("chosen");
  passageOf(line)?.closest("tr")?.classList.add("chosen");
}

export function chooseNextLine() {
  const lines = [...text.querySelectorAll("tr .passage")].map(({ dataset }) => dataset.line);
  chooseLine(lines[(lines.indexOf(chosenLine()) + 1) % lines.length]);
}

export const turnPage = (by) => text.scrollBy(0, by * 0.8 * text.clientHeight);

export function choose(row, { scrollText = true } = {}) {
  if (!row) return;
  current()?.classList.remove("current");
  row.classList.add("current");
  row.closest("details")?.setAttribute("open", "");
  if (row.dataset.line) chooseLine(row.dataset.line);
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
  paint();
  if (scrollText) (text.querySelector("mark.current") ?? passageOf(row.dataset.line)?.closest("tr"))?.scrollIntoView({ block: "nearest" });
}

// The selected words as {line, start, end, words}, cut to the passage in which they begin; or null.
export function selectedSpan() {
  const selection = getSelection();
  return selection.isCollapsed ? null : spanIn(selection.getRangeAt(0));
}

function spanIn(range) {
  const passage = [...text.querySelectorAll(".passage")].find((passage) => range.intersectsNode(passage));
  if (!passage) return null;
  const offset = (node, units) => {
    const before = new Range();
    before.selectNodeContents(passage);
    const side = before.comparePoint(node, units);
    if (side < 0) return 0;
    if (side === 0) before.setEnd(node, units);
    return [...before.toString()].length;
  };
  const from = offset(range.startContainer, range.startOffset);
  const chosen = [...passage.textContent].slice(from, offset(range.endContainer, range.endOffset)).join("");
  const words = chosen.trim();
  const start = from + chosen.length - chosen.trimStart().length;
  return words ? { line: passage.dataset.line, start, end: start + [...words].length, words } : null;
}

export function highlight(row, { line, start, end }) {
  let at = 0;
  for (const piece of [...passageOf(line).children]) {
    const points = [...piece.textContent];
    const [from, to] = [Math.max(start - at, 0), Math.min(end - at, points.length)];
    at += points.length;
    if (from >= to) continue;
    const part = (element, ...bounds) => Object.assign(element, { textContent: points.slice(...bounds).join("") });
    const mark = part(document.createElement("mark"), from, to);
    mark.dataset.keys = [...keysOf(piece), row.id].join(" ");
    const parts = [part(piece.cloneNode(), 0, from), mark, part(piece.cloneNode(), to)];
    piece.replaceWith(...parts.filter((element) => element.textContent));
  }
}

export function clearHighlights(row) {
  for (const mark of marksOf(row)) mark.dataset.keys = keysOf(mark).filter((key) => key !== row.id).join(" ");
}

export function shareHighlights(from, to) {
  for (const mark of marksOf(from)) mark.dataset.keys += ` ${to.id}`;
}

text.addEventListener("click", ({ target }) => {
  if (target.closest("tr")) chooseLine(target.closest("tr").querySelector(".passage").dataset.line);
  if (!target.matches("mark") || !getSelection().isCollapsed) return;
  // Words that support several codes show each in turn.
  const candidates = rowsOf(target);
  choose(candidates[(candidates.indexOf(current()) + 1) % candidates.length], { scrollText: false });
});

document.getElementById("codes").addEventListener("focusin", ({ target }) => {
  if (target.matches(".code:not(.current)")) choose(target);
});

paint();
