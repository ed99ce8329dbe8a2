// Selecting words in the text without a mouse.

const text = document.getElementById("text");
const MOVES = {
  ArrowRight: ["forward", "word"],
  ArrowLeft: ["backward", "word"],
  ArrowDown: ["forward", "line"],
  ArrowUp: ["backward", "line"],
};

export const isSelecting = () => text.classList.contains("selecting");

function showHints() {
  document.getElementById("keys").hidden = isSelecting();
  document.getElementById("selecting-keys").hidden = !isSelecting();
}

export function startSelecting() {
  text.classList.add("selecting");
  getSelection().collapse(text.querySelector("mark.current") ?? text.querySelector(".passage"), 0);
  getSelection().modify("extend", "forward", "word");
  showHints();
}

export function stopSelecting() {
  text.classList.remove("selecting");
  getSelection().removeAllRanges();
  showHints();
}

// Whether the key moved or extended the selection.
export function moveSelection({ key, shiftKey }) {
  if (!MOVES[key]) return false;
  const selection = getSelection();
  if (!selection.rangeCount) startSelecting();
  const before = selection.getRangeAt(0).cloneRange();
  if (shiftKey) {
    selection.modify("extend", ...MOVES[key]);
  } else {
    if (key === "ArrowRight") selection.collapseToEnd();
    else selection.collapseToStart();
    if (key !== "ArrowRight") selection.modify("move", ...MOVES[key]);
    // To the end of the word and back, so that all of it is selected and no space before it.
    selection.modify("move", "forward", "word");
    selection.modify("move", "backward", "word");
    selection.modify("extend", "forward", "word");
  }
  if (!text.querySelector(".passages").contains(selection.getRangeAt(0).commonAncestorContainer)) {
    selection.setBaseAndExtent(before.startContainer, before.startOffset, before.endContainer, before.endOffset);
  }
  const [words, frame] = [selection.getRangeAt(0).getBoundingClientRect(), text.getBoundingClientRect()];
  text.scrollBy(0, Math.max(words.bottom + 40 - frame.bottom, 0) + Math.min(words.top - 70 - frame.top, 0));
  return true;
}
