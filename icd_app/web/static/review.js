// A reviewer's decisions. They stay in the rows' data attributes until the document is finished.

import { choose, current, highlight, paint, rows, selectedSpan, shareHighlights } from "./evidence.js";
import { findCode, warmUp } from "./search.js";
import { isSelecting, moveSelection, startSelecting, stopSelecting } from "./selecting.js";

const page = document.getElementById("review");
const problem = document.getElementById("problem");
const finishButton = page.querySelector('[data-action="finish"]');
const groups = [...page.querySelectorAll(".coder")];
const undo = [];
let unsaved = false;
let added = 0;
let meansNoCodes = false;

const groupOf = (row) => row.closest(".coder");
const causes = (group) => [...group.querySelectorAll(".cause .code")];
const visible = () => rows().filter((row) => !row.hidden && row.closest("details")?.open !== false);
const pending = () => rows().filter((row) => row.dataset.state === "pending");
const warned = () => rows().filter((row) => row.dataset.state === "accepted" && row.querySelector(".warning"));
const isBlind = () => "blind" in page.dataset;
const decided = () => rows().filter((row) => ["accepted", "rejected"].includes(row.dataset.state));
const step = (by) => choose(visible()[visible().indexOf(current()) + by]);

async function post(url, body) {
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": page.dataset.csrf };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok) return answer;
  if (response?.status === 401) throw new Error("You have been signed out. Your decisions are not saved.");
  throw new Error(answer?.detail ?? "The server did not answer. Your decisions are still here: try again.");
}

function report(message) {
  problem.hidden = !message;
  problem.lastElementChild.textContent = message;
}

function showProgress() {
  const left = pending().length;
  const badge = document.getElementById("left");
  const flagged = warned().length;
  badge.textContent = left ? `${left} to decide` : flagged ? `${flagged} with a warning` : "All decided";
  if (isBlind()) badge.textContent = `${rows().filter((row) => row.dataset.state === "accepted").length} entered`;
  badge.className = `badge ${isBlind() ? "" : left || flagged ? "warn" : "good"}`;
  for (const row of rows()) {
    const { state, principal } = row.dataset;
    const pressed = { accept: state === "accepted", reject: state === "rejected", principal: principal === "" };
    for (const [action, on] of Object.entries(pressed)) row.querySelector(`[data-action="${action}"]`).ariaPressed = on;
  }
  paint();
}

function change(edit) {
  const before = new Map(rows().map((row) => [row, { ...row.dataset }]));
  undo.push({ chosen: current(), before, passages: page.querySelector(".passages").cloneNode(true) });
  edit();
  unsaved = true;
  meansNoCodes = false;
  report("");
  showProgress();
}

function undoChange() {
  if (!undo.length) return;
  const { chosen, before, passages } = undo.pop();
  stopSelecting();
  page.querySelector(".passages").replaceWith(passages);
  for (const row of rows()) {
    if (!before.has(row)) row.remove();
    for (const name of Object.keys(row.dataset)) delete row.dataset[name];
    Object.assign(row.dataset, before.get(row));
  }
  choose(chosen);
  showProgress();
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
  }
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
  if (groupOf(row).dataset.system === "pcs") return report("The principal diagnosis cannot be a procedure.");
  if (groupOf(row).querySelector(".cause")) return markCause(row);
  const wanted = !("principal" in row.dataset);
  change(() => {
    for (const other of rows(groupOf(row))) delete other.dataset.principal;
    if (row.dataset.state !== "accepted") setState(row, "accepted");
    if (wanted) row.dataset.principal = "";
  });
}

function markCause(row) {
  const description = row.querySelector(".description").textContent;
  change(() => {
    if (row.dataset.state !== "accepted") setState(row, "accepted");
    setState(rowFor({ coder: groupOf(row).dataset.coder, code: row.dataset.code, description, line: "" }), "accepted");
  });
}

// The row of a picked code: the one that the page already has, or a new one.
function rowFor({ coder, code, description, line }, after) {
  const group = groups.find((group) => group.dataset.coder === coder);
  const known = rows(group).find((row) => row.dataset.code === code && row.dataset.line === line);
  if (known) return known;
  const row = group.querySelector("template").content.firstElementChild.cloneNode(true);
  row.id = `added-${added++}`;
  Object.assign(row.dataset, { code, line });
  row.querySelector(".symbol").textContent = code;
  row.querySelector(".description").textContent = description;
  Object.assign(row.querySelector(".line"), { textContent: `Line ${line}`, hidden: !line });
  group.querySelector(".none")?.remove();
  if (after) after.after(row);
  else ((!line && group.querySelector(".cause")) || group.querySelector(".codes")).append(row);
  return row;
}

function enter(picked, span, replaced) {
  change(() => {
    const row = rowFor(picked, replaced);
    setState(row, "accepted");
    if (replaced && replaced !== row) {
      if ("principal" in replaced.dataset) row.dataset.principal = "";
      setState(replaced, "rejected");
      row.dataset.replaces = replaced.dataset.replaces ?? replaced.dataset.code;
      if (!span) shareHighlights(replaced, row);
      if (!span && replaced.dataset.span) row.dataset.span = replaced.dataset.span;
    }
    if (span) {
      row.dataset.span = JSON.stringify([span.start, span.end]);
      highlight(row, span);
    }
    const words = span?.words ?? replaced?.querySelector("q").textContent;
    if (words) Object.assign(row.querySelector("q"), { textContent: words, hidden: false });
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
    line: span?.line ?? current()?.dataset.line,
    replacing: !!replaced,
    lineless: isCause,
    span,
  };
  findCode(post, given, (picked) => enter(picked, span, replaced));
}

function choiceOf(row) {
  const { code, line, state, principal, replaces, span } = row.dataset;
  return {
    coder: groupOf(row).dataset.coder,
    code,
    line: line ? Number(line) : null,
    accepted: state === "accepted",
    principal: principal === "",
    replaces: replaces ?? null,
    span: span ? JSON.parse(span) : null,
  };
}

// Brings in the model's codes, which a blind page does not hold, and puts the reviewer's own among them.
async function reveal() {
  if (!isBlind()) return;
  const response = await fetch(`${location.pathname}?reveal=true`).catch(() => null);
  const full = new DOMParser().parseFromString(response?.ok ? await response.text() : "", "text/html");
  if (!full.getElementById("review")) return report("The model's codes could not be fetched. Yours are still here.");
  if (!isBlind()) return;
  const own = decided().map((row) => ({
    ...row.dataset,
    coder: groupOf(row).dataset.coder,
    description: row.querySelector(".description").textContent,
    words: row.querySelector("q").textContent,
  }));
  stopSelecting();
  page.querySelector(".passages").replaceWith(full.querySelector(".passages"));
  full.querySelectorAll(".coder").forEach((group, at) => groups[at].replaceChildren(...group.childNodes));
  for (const { coder, description, words, ...data } of own) {
    const row = rowFor({ coder, description, ...data });
    Object.assign(row.dataset, data);
    if (row.closest("details")) groupOf(row).querySelector(".codes").append(row);
    if (words) Object.assign(row.querySelector("q"), { textContent: words, hidden: false });
    if (data.span) highlight(row, { line: data.line, start: JSON.parse(data.span)[0], end: JSON.parse(data.span)[1] });
  }
  delete page.dataset.blind;
  for (const part of page.querySelectorAll(".while-blind")) part.remove();
  finishButton.firstElementChild.textContent = "Finish and next";
  undo.length = 0;
  report("");
  showProgress();
  choose(pending()[0] ?? visible()[0]);
}

async function finish() {
  if (finishButton.disabled) return;
  if (pending().length) {
    report(`Accept or reject every amber code first: ${pending().length} left.`);
    return choose(pending()[0]);
  }
  const [choices, blind] = [decided().map(choiceOf), isBlind()];
  if (blind && !meansNoCodes && !choices.some((choice) => choice.accepted)) {
    meansNoCodes = true;
    return report("You have entered no code. Finish again if the document needs none.");
  }
  finishButton.disabled = true;
  try {
    await post(location.pathname, { revision: Number(page.dataset.revision), choices, blind });
    unsaved = false;
    if (blind) location.reload();
    else location.assign(page.dataset.next);
  } catch (error) {
    report(error.message);
    finishButton.disabled = false;
  }
}

const ACTIONS = {
  accept: (row) => row && decide(row, "accepted"),
  reject: (row) => row && decide(row, "rejected"),
  replace: (row) => row && ask(groupOf(row), row),
  principal: (row) => row && markPrincipal(row),
  add: (row, group) => ask(group ?? (row ? groupOf(row) : groups[0])),
  cause: (row, group = groups.find((group) => group.querySelector(".cause"))) => group && ask(group, null, true),
  down: () => step(1),
  up: () => step(-1),
  more: (row) => (row ? groupOf(row) : groups[0]).querySelector("details")?.toggleAttribute("open"),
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
};

document.addEventListener("keydown", (event) => {
  if (event.target.closest("dialog") || event.altKey) return;
  const command = event.ctrlKey || event.metaKey;
  if (!command && isSelecting() && moveSelection(event)) return event.preventDefault();
  const action = command ? event.key === "Enter" && "finish" : KEYS[event.key.toLowerCase()];
  // A key held down must not decide a run of codes that nobody has read.
  if (!action || (event.repeat && !["down", "up"].includes(action))) return;
  event.preventDefault();
  ACTIONS[action](current());
});

// Pressing a button would otherwise clear the words that were selected for it.
page.addEventListener("mousedown", (event) => event.target.closest("[data-action]") && event.preventDefault());

page.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]");
  if (!button) return;
  const row = button.closest(".code");
  choose(row, { scrollText: getSelection().isCollapsed });
  ACTIONS[button.dataset.action](row ?? current(), button.closest(".coder"));
});

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

warmUp(post);
showProgress();
choose(pending()[0] ?? warned()[0] ?? visible()[0]);
