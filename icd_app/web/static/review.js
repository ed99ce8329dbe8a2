// A reviewer's decisions, which are held in the rows' data attributes.

import { changeAxis, nameAxes } from "./axes.js";
import { doubtCause, proposeCauses, warmUpCauses } from "./cause.js";
import { choices, inTurn, isBlind, isKept, saveDraft, settled, stopGuarding } from "./draft.js";
import {
  choose, chooseLine, chooseNextLine, chosenLine, clearHighlights, current, highlight, openStatements, paint, rows,
  selectedSpan, shareHighlights, spanOf, statementAt, turnPage, uncodedLines,
} from "./evidence.js";
import { post } from "./requests.js";
import { findCode, warmUp } from "./search.js";
import { isSelecting, moveSelection, startSelecting, stopSelecting } from "./selecting.js";

const page = document.getElementById("review");
const problem = document.getElementById("problem");
const finishButton = page.querySelector('[data-action="finish"]');
const groups = [...page.querySelectorAll(".coder")];
const undo = [];
let added = 0;
let meansNoCodes = false;
let lastStatement = "";

const groupOf = (row) => row.closest(".coder");
const causes = (group) => [...group.querySelectorAll(".cause .code")];
const visible = () => rows().filter((row) => row.closest("details")?.open !== false);
const pending = () => rows().filter((row) => row.dataset.state === "pending");
const warned = () => rows().filter((row) => row.dataset.state === "accepted" && row.querySelector(".warning"));
// Diagnoses and procedures each have one principal, whichever coder it is from.
const kindOf = (group) => (group.dataset.system === "pcs" ? "procedure" : "diagnosis");
const family = (kind) => groups.filter((group) => kindOf(group) === kind).flatMap((group) => rows(group));
const accepted = (kind) => family(kind).filter((row) => row.dataset.state === "accepted");
const leading = groups.filter((group) => group.dataset.leading);
const unled = () => leading.filter((group) => !family(kindOf(group)).some((row) => "principal" in row.dataset));
const lacksPrincipal = () => unled().map(kindOf).find((kind) => accepted(kind).length);
const step = (by) => choose(visible()[visible().indexOf(current()) + by]);
const editable = () => [page.querySelector(".passages"), ...groups];

function report(message) {
  problem.hidden = !message;
  problem.lastElementChild.textContent = message;
}

// As on the server: while no other is marked, the principal one stays, or passes to its replacement.
function keepPrincipal() {
  for (const group of unled()) {
    const code = group.dataset.leading;
    const standing = rows(group).filter((row) => ["accepted", "pending"].includes(row.dataset.state));
    const heir = standing.find((row) => row.dataset.code === code) ?? standing.find((row) => row.dataset.replaces === code);
    if (heir) heir.dataset.principal = "";
  }
}

function showProgress() {
  paint();
  const badge = document.getElementById("left");
  const [left, flagged] = [pending().length, warned().length];
  const uncoded = ({ length }, noun) => length && `${length} ${noun}${length > 1 ? "s" : ""} with no code`;
  const open = (left && `${left} to decide`) || uncoded(uncodedLines(), "line") || uncoded(openStatements(), "statement")
    || (lacksPrincipal() && `No principal ${lacksPrincipal()}`) || (flagged && `${flagged} with a warning`);
  badge.textContent = isBlind() ? `${rows().filter((row) => row.dataset.state === "accepted").length} entered` : open || "All decided";
  badge.className = `badge ${isBlind() ? "" : open ? "warn" : "good"}`;
  for (const row of rows()) {
    const { state, principal } = row.dataset;
    const pressed = { accept: state === "accepted", reject: state === "rejected", principal: principal === "" };
    for (const [action, on] of Object.entries(pressed)) row.querySelector(`[data-action="${action}"]`).ariaPressed = on;
  }
}

function keep() {
  meansNoCodes = false;
  report("");
  showProgress();
  inTurn(() => proposeCauses(rowFor)).then(showProgress, (error) => report(error.message));
  saveDraft().then(showProgress, (error) => report(error.message));
  for (const row of rows().filter((row) => row.querySelector(".axes:empty"))) nameAxes(row, groupOf(row).dataset.coder).catch(() => null);
}

// As the server orders them: a line's codes as their words are read, and then those with no words.
function orderLines(group) {
  const list = group.querySelector(".codes");
  const decided = [...group.querySelectorAll('details .code[data-state="accepted"]')];
  const place = ({ dataset }) => dataset.line * 1e10 + (dataset.state === "aside" ? 2e9 : Number(dataset.start ?? 1e9));
  const lined = [...list.children, ...decided].filter((row) => row.dataset.line);
  list.append(...lined.sort((a, b) => place(a) - place(b)));
}

function change(edit) {
  undo.push(editable().map((part) => part.cloneNode(true)));
  edit();
  keepPrincipal();
  groups.forEach(orderLines);
  keep();
}

function undoChange() {
  if (!undo.length) return;
  stopSelecting();
  undo.pop().forEach((before, at) => editable()[at].replaceChildren(...before.childNodes));
  choose(current());
  keep();
}

function setState(row, state) {
  const isCause = causes(groupOf(row)).includes(row);
  const changesChain = !isCause && ["accepted", "pending"].includes(row.dataset.state) !== (state === "accepted");
  // There is one underlying cause, and it is in doubt again once the lines have changed.
  for (const cause of causes(groupOf(row)).filter((other) => other !== row && other.dataset.state !== "rejected")) {
    if (isCause && state === "accepted") cause.dataset.state = "rejected";
    else if (changesChain && !isBlind()) cause.dataset.state = "pending";
    else continue;
    delete cause.dataset.preaccepted;
    delete cause.dataset.chosen;
  }
  if (changesChain) doubtCause(groupOf(row));
  row.dataset.state = state;
  delete row.dataset.preaccepted;
  if (state !== "accepted") delete row.dataset.principal;
}

function decide(row, state) {
  change(() => setState(row, state));
  const later = visible().slice(visible().indexOf(row) + 1);
  choose(later.find((other) => other.dataset.state === "pending") ?? pending()[0]);
}

function markPrincipal(row) {
  if (row.querySelector('[data-action="principal"]').disabled) return report("The underlying cause cannot be a procedure.");
  if (groupOf(row).querySelector(".cause")) return markCause(row);
  const kind = kindOf(groupOf(row));
  const wanted = leading.map(kindOf).includes(kind) || !("principal" in row.dataset);
  change(() => {
    for (const other of family(kind)) delete other.dataset.principal;
    if (row.dataset.state !== "accepted") setState(row, "accepted");
    if (wanted) row.dataset.principal = "";
  });
}

function markCause(row) {
  const description = row.querySelector(".description").textContent;
  change(() => {
    if (row.dataset.state !== "accepted") setState(row, "accepted");
    const cause = rowFor({ coder: groupOf(row).dataset.coder, code: row.dataset.code, description, line: "" });
    setState(cause, "accepted");
    cause.dataset.chosen = "";
  });
}

// The row of a picked code: the one that the page already has, or a new one.
function rowFor({ coder, code, description, line }, after) {
  const group = groups.find((group) => group.dataset.coder === coder);
  const known = rows(group).find((row) => row.dataset.code === code && row.dataset.line === line);
  const place = after && groupOf(after) === group && !after.closest("details") ? after : null;
  if (known && place && known.closest("details") && !line) place.after(known);
  if (known) return known;
  const row = group.querySelector("template").content.firstElementChild.cloneNode(true);
  row.id = `added-${added++}`;
  Object.assign(row.dataset, { code, line });
  row.querySelector(".symbol").textContent = code;
  row.querySelector(".description").textContent = description;
  Object.assign(row.querySelector(".line"), { textContent: `Line ${line}`, hidden: !line });
  group.querySelector(".none")?.remove();
  if (place) place.after(row);
  else ((!line && group.querySelector(".cause")) || group.querySelector(".codes")).append(row);
  return row;
}

function setQuote(row, words, start) {
  clearHighlights(row);
  for (const stale of row.querySelectorAll(".within, .further")) stale.remove();
  Object.assign(row.querySelector("q"), { textContent: words, hidden: false });
  row.dataset.start = start;
}

function enter(picked, span, replaced) {
  change(() => {
    const row = rowFor(picked, replaced);
    const wasGiven = row.dataset.state === "accepted" && "start" in row.dataset;
    setState(row, "accepted");
    if (row.closest(".cause")) row.dataset.chosen = "";
    if (replaced && replaced !== row) {
      if ("principal" in replaced.dataset && kindOf(groupOf(row)) === kindOf(groupOf(replaced))) row.dataset.principal = "";
      setState(replaced, "rejected");
      if (groupOf(row) === groupOf(replaced) && (!wasGiven || "worded" in row.dataset)) row.dataset.replaces = replaced.dataset.replaces ?? replaced.dataset.code;
      // A code that has words of its own keeps them.
      if (!span && !wasGiven && !("worded" in row.dataset) && "start" in replaced.dataset && groupOf(row) === groupOf(replaced)) {
        setQuote(row, replaced.querySelector("q").textContent, replaced.dataset.start);
        shareHighlights(replaced, row);
        if (replaced.dataset.span) row.dataset.span = replaced.dataset.span;
      }
    }
    if (span) {
      setQuote(row, span.words, span.start);
      row.dataset.span = JSON.stringify([span.start, span.end]);
      highlight(row, span);
    }
    choose(row);
  });
}

function ask(group, replaced, isCause = causes(group).includes(replaced)) {
  let span = isCause ? null : selectedSpan();
  if (replaced && span?.line !== replaced.dataset.line) span = null;
  stopSelecting();
  const given = {
    title: isCause ? "Choose the underlying cause" : replaced ? `Replace ${replaced.dataset.code}` : "Add a code",
    words: replaced ? replaced.dataset.code.slice(0, 3) : (span?.words ?? ""),
    coder: group.dataset.coder,
    line: replaced?.dataset.line ?? span?.line ?? chosenLine(),
    replacing: !!replaced,
    lineless: isCause,
    span,
  };
  findCode(given, (picked) => enter(picked, span, replaced));
}

// Each press takes the next, so that one which needs no code does not stand in the way.
function codeStatement(statement) {
  const open = openStatements();
  statement ??= open[(open.findIndex(({ id }) => id === lastStatement) + 1) % open.length];
  if (!statement) return;
  stopSelecting();
  lastStatement = statement.id;
  const span = spanOf(statement);
  const given = { title: "Code this statement", words: span.words.replace(/\s+/g, " "), coder: groupOf(statement).dataset.coder, span };
  findCode(given, (picked) => enter(picked, span));
}

function takeAlternative(row, item) {
  if (!item) return;
  const picked = { coder: groupOf(row).dataset.coder, code: item.dataset.code, description: item.lastElementChild.textContent, line: row.dataset.line };
  // The list goes with the finding, so that a wrong choice is also one key from the right one.
  const list = item.parentElement.cloneNode(true);
  const own = list.querySelector(`[data-code="${picked.code}"]`);
  own.dataset.code = own.querySelector("b").textContent = row.dataset.code;
  own.lastElementChild.textContent = row.querySelector(".description").textContent;
  enter(picked, null, row);
  if (!current().querySelector(".alternatives")) current().append(list);
}

function editAxis(row, place) {
  if (!row?.querySelector(".axes")) return;
  stopSelecting();
  changeAxis(row, groupOf(row).dataset.coder, place, (picked) => enter({ ...picked, line: row.dataset.line }, null, row));
}

// A blind page does not hold the model's codes. They come with the draft once that is no longer blind.
function reveal() {
  if (isBlind()) saveDraft(false).then(() => location.reload(), (error) => report(error.message));
}

async function discard() {
  try {
    await settled();
    await post(`${location.pathname}/discard`, {});
    stopGuarding();
    location.reload();
  } catch (error) {
    report(error.message);
  }
}

async function save() {
  const warnings = () => warned().map((row) => row.querySelector(".warnings").textContent).filter(Boolean);
  const [shown, wasChecked] = [warnings(), isKept()];
  await settled();
  if (pending().length) {
    choose(pending()[0]);
    throw new Error("The lines' new codes give another underlying cause. Accept or reject it first.");
  }
  if (!wasChecked && warnings().some((warning) => !shown.includes(warning))) {
    choose(warned().at(-1));
    throw new Error("A code has a new warning. Finish again to keep it.");
  }
  try {
    await post(location.pathname, { revision: Number(page.dataset.revision), choices: choices(), blind: isBlind() });
  } catch (error) {
    if (error.status !== 409) throw error;
    await saveDraft();
    return location.reload();
  }
  stopGuarding();
  if (isBlind()) location.reload();
  else location.assign(`${page.dataset.next}&saved=true`);
}

function finish() {
  if (pending().length) {
    report(`Accept or reject every amber code first: ${pending().length} left.`);
    return choose(pending()[0]);
  }
  if (lacksPrincipal()) {
    report(`Choose the principal ${lacksPrincipal()} first: go to its code and press P.`);
    return accepted(lacksPrincipal()).includes(current()) || choose(accepted(lacksPrincipal())[0]);
  }
  if (isBlind() && !meansNoCodes && !choices().some((choice) => choice.accepted)) {
    meansNoCodes = true;
    return report("You have entered no code. Finish again if the document needs none.");
  }
  finishButton.disabled = true;
  save().catch((error) => {
    report(error.message);
    finishButton.disabled = false;
  });
}

// A row that has been folded away must not be decided unseen.
function leaveFolded() {
  const row = current();
  if (!row || visible().includes(row)) return false;
  row.classList.remove("current");
  choose(visible().findLast((other) => groupOf(other) === groupOf(row)) ?? visible()[0]);
  paint();
  return true;
}

function act(action, row, group, source) {
  if (!finishButton.disabled) ACTIONS[action](row, group, source);
}

const ACTIONS = {
  accept: (row) => row && decide(row, "accepted"),
  reject: (row) => row && decide(row, "rejected"),
  replace: (row) => row && ask(groupOf(row), row),
  principal: (row) => row && markPrincipal(row),
  add: (row, group) => ask(group ?? (row ? groupOf(row) : groups[0])),
  cause: (row, group = groups.find((group) => group.querySelector(".cause"))) => group && ask(group, null, true),
  statement: (row, group, source) => codeStatement(source?.closest(".statement")),
  alternative: (row, group, source) => takeAlternative(row, source),
  axes: (row, group, source) => editAxis(row, source && Number(source.dataset.place)),
  down: () => step(1),
  up: () => step(-1),
  more: (row) => {
    (row ? groupOf(row) : groups[0]).querySelector("details")?.toggleAttribute("open");
    leaveFolded();
  },
  line: chooseNextLine,
  forward: () => turnPage(1),
  back: () => turnPage(-1),
  discard,
  select: startSelecting,
  leave: stopSelecting,
  undo: undoChange,
  skip: () => document.getElementById("skip").click(),
  reveal,
  finish,
};
const KEYS = {
  a: "accept", r: "reject", c: "replace", p: "principal", n: "add", m: "more", s: "select", u: "undo",
  j: "down", arrowdown: "down", k: "up", arrowup: "up", escape: "leave", x: "skip", v: "reveal", o: "cause",
  l: "line", f: "statement", e: "axes", pagedown: "forward", pageup: "back",
  1: "alternative", 2: "alternative", 3: "alternative", 4: "alternative", 5: "alternative",
};

document.addEventListener("keydown", (event) => {
  if (event.target.closest("dialog") || event.altKey) return;
  const command = event.ctrlKey || event.metaKey;
  if (!command && isSelecting() && moveSelection(event)) return event.preventDefault();
  const action = command ? event.key === "Enter" && "finish" : KEYS[event.key.toLowerCase()];
  // A key held down must not decide a run of codes that nobody has read.
  if (!action || (event.repeat && !["down", "up", "forward", "back"].includes(action))) return;
  event.preventDefault();
  const source = action === "alternative" ? current()?.querySelectorAll(".alternatives li")[event.key - 1] : undefined;
  if (!leaveFolded()) act(action, current(), undefined, source);
});

// Pressing a button would otherwise clear the words that were selected for it.
page.addEventListener("mousedown", (event) => event.target.closest("[data-action], .axes li") && event.preventDefault());

page.addEventListener("click", ({ target }) => {
  if (target.matches('mark[data-state="uncoded"]') && getSelection().isCollapsed) return act("statement", null, null, statementAt(target));
  const button = target.closest("[data-action], .axes li");
  if (!button) return;
  const row = button.closest(".code");
  choose(row, { scrollText: getSelection().isCollapsed });
  act(button.dataset.action ?? "axes", row ?? current(), button.closest(".coder"), button);
});

page.addEventListener("toggle", leaveFolded, true);

warmUp(groups[0].dataset.coder);
warmUpCauses();
keepPrincipal();
showProgress();
choose(pending()[0] ?? warned()[0] ?? visible()[0]);
if (!pending().length && uncodedLines().length) chooseLine(uncodedLines()[0]);
