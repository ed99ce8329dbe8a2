// Selecting words in the text without a mouse.

const text = document.getElementById("text");
const WORD = /[\p{L}\p{N}\p{M}]+/gu;

let words = [];
let anchor = 0;
let focus = 0;

export const isSelecting = () => text.classList.contains("selecting");

function setSelecting(on) {
  text.classList.toggle("selecting", on);
  document.getElementById("keys").hidden = on;
  document.getElementById("selecting-keys").hidden = !on;
}

// Each word as a range. A word that a highlight cuts in two counts as two.
function findWords() {
  return [...text.querySelectorAll(".passage > *")].flatMap(({ firstChild: node }) =>
    [...(node?.data.matchAll(WORD) ?? [])].map(({ index, 0: word }) => {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      return range;
    }),
  );
}

function show() {
  const [first, last] = [words[Math.min(anchor, focus)], words[Math.max(anchor, focus)]];
  getSelection().setBaseAndExtent(first.startContainer, first.startOffset, last.endContainer, last.endOffset);
  const [word, frame] = [words[focus].getBoundingClientRect(), text.getBoundingClientRect()];
  text.scrollBy(0, Math.max(word.bottom + 40 - frame.bottom, 0) + Math.min(word.top - 70 - frame.top, 0));
}

// The word straight above or below, as the text is laid out.
function wordInNextRow(by) {
  const box = (at) => words[at].getBoundingClientRect();
  const inRowOf = (at, other) => words[at] && Math.abs(box(at).top - box(other).top) < box(other).height / 2;
  let at = focus;
  while (inRowOf(at, focus)) at += by;
  if (!words[at]) return focus;
  const distance = (at) => Math.abs(box(at).left - box(focus).left);
  while (inRowOf(at + by, at) && distance(at + by) < distance(at)) at += by;
  return at;
}

export function startSelecting() {
  words = findWords();
  if (!words.length) return;
  const from = text.querySelector("mark.current");
  anchor = focus = Math.max(words.findIndex((word) => from?.contains(word.startContainer)), 0);
  setSelecting(true);
  show();
}

export function stopSelecting() {
  words = [];
  setSelecting(false);
  getSelection().removeAllRanges();
}

// Whether the key moved or extended the selection.
export function moveSelection({ key, shiftKey }) {
  if (!key.startsWith("Arrow")) return false;
  const by = key === "ArrowRight" || key === "ArrowDown" ? 1 : -1;
  if (key === "ArrowUp" || key === "ArrowDown") focus = wordInNextRow(by);
  else if (words[focus + by]) focus += by;
  if (!shiftKey) anchor = focus;
  show();
  return true;
}
