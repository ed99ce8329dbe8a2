// The underlying cause, which the server proposes again whenever the lines' codes have changed.
// A list of causes has its latest proposal in data-proposal, and is data-stale until the next one comes.

import { choices, setWarnings } from "./draft.js";
import { choose, current, rows } from "./evidence.js";
import { post } from "./requests.js";

const ask = (given) => post(`${location.pathname}/cause`, { choices: given });
const ofLines = () => choices().filter(({ line }) => line !== null);
const stale = () => [...document.querySelectorAll(".cause[data-stale]")];

// A learned selection takes seconds to load, which nobody should have to wait for.
export const warmUpCauses = () => document.querySelector(".cause[data-proposal]") && ask([]).catch(() => null);

export function doubtCause(group) {
  group.querySelector(".cause[data-proposal]")?.setAttribute("data-stale", "");
}

// `rowFor` gives the row of a code, and makes one if the page has none.
export async function proposeCauses(rowFor) {
  if (!stale().length) return;
  const asked = ofLines();
  const proposals = await ask(asked);
  if (JSON.stringify(asked) !== JSON.stringify(ofLines())) return;
  for (const list of stale()) {
    const { coder } = list.closest(".coder").dataset;
    show(list, proposals[coder], (cause) => rowFor({ ...cause, coder, line: "" }));
  }
}

function show(list, cause, rowFor) {
  const earlier = rows(list).find((row) => row.dataset.code === list.dataset.proposal);
  // Accepting the earlier one while this was on its way was no choice between the two.
  const givesWay = earlier && earlier.dataset.code !== cause?.code && !("chosen" in earlier.dataset);
  if (givesWay) earlier.dataset.state = "rejected";
  for (const reason of list.querySelectorAll(".reason")) reason.hidden = true;
  list.dataset.proposal = cause?.code ?? "";
  delete list.dataset.stale;
  const accepted = rows(list).find((row) => row.dataset.state === "accepted");
  if (!cause || (accepted && accepted.dataset.code !== cause.code)) return;
  const row = rowFor(cause);
  Object.assign(row.querySelector(".reason"), { textContent: cause.reason[0].toUpperCase() + cause.reason.slice(1), hidden: false });
  if (accepted) return;
  row.dataset.state = "pending";
  row.children[2].replaceWith(Object.assign(document.createElement("span"), { className: "badge busy", textContent: "Proposed again" }));
  setWarnings(row, cause.warnings.map(({ message }) => message));
  if (givesWay && current() === earlier) choose(row);
}
