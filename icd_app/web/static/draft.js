// Keeps the decisions on the server as they are made, and shows the warnings that it answers with.

import { rows } from "./evidence.js";
import { post } from "./requests.js";

const page = document.getElementById("review");
let saving = Promise.resolve();
let [edits, kept] = [0, 0];

export const isBlind = () => "blind" in page.dataset;
export const isKept = () => kept === edits;
export const settled = () => saving;
export const choices = () => rows().filter((row) => ["accepted", "rejected"].includes(row.dataset.state)).map(choiceOf);

function choiceOf(row) {
  const { code, line, state, principal, replaces, span } = row.dataset;
  return {
    coder: row.closest(".coder").dataset.coder,
    code,
    line: line ? Number(line) : null,
    accepted: state === "accepted",
    principal: principal === "",
    replaces: replaces ?? null,
    span: span ? JSON.parse(span) : null,
  };
}

export function setWarnings(row, messages) {
  const warnings = messages.map((message) => {
    const warning = document.getElementById("warning").content.firstElementChild.cloneNode(true);
    warning.lastElementChild.textContent = message;
    return warning;
  });
  row.querySelector(".warnings").replaceChildren(...warnings);
}

function showWarnings(checked) {
  for (const row of rows()) {
    const { coder, code, line } = choiceOf(row);
    const own = checked.find((other) => other.coder === coder && other.code === code && other.line === line);
    if (own) setWarnings(row, own.warnings);
  }
}

// Requests go one at a time, so that an earlier draft never lands on a later.
export function inTurn(request) {
  const done = saving.then(request);
  saving = done.catch(() => null);
  return done;
}

export function saveDraft(blind = isBlind()) {
  const edit = ++edits;
  return inTurn(async () => {
    if (edit !== edits) return;
    const checked = await post(`${location.pathname}/draft`, { revision: Number(page.dataset.begun), choices: choices(), blind });
    kept = edit;
    if (edit === edits) showWarnings(checked);
  });
}

export function stopGuarding() {
  kept = edits;
}

addEventListener("beforeunload", (event) => isKept() || event.preventDefault());
