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

function showWarnings(checked) {
  for (const row of rows()) {
    const { coder, code, line } = choiceOf(row);
    const own = checked.find((other) => other.coder === coder && other.code === code && other.line === line);
    const warnings = own?.warnings.map((message) => {
      const warning = document.getElementById("warning").content.firstElementChild.cloneNode(true);
      warning.lastElementChild.textContent = message;
      return warning;
    });
    if (warnings) row.querySelector(".warnings").replaceChildren(...warnings);
  }
}

// Drafts go one at a time, so that an earlier one never lands on a later.
export function saveDraft(blind = isBlind()) {
  const edit = ++edits;
  const saved = saving.then(async () => {
    if (edit !== edits) return;
    const checked = await post(`${location.pathname}/draft`, { revision: Number(page.dataset.begun), choices: choices(), blind });
    kept = edit;
    if (edit === edits) showWarnings(checked);
  });
  saving = saved.catch(() => null);
  return saved;
}

export function stopGuarding() {
  kept = edits;
}

addEventListener("beforeunload", (event) => isKept() || event.preventDefault());
