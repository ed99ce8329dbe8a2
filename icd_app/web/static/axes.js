// The dialog that changes a procedure axis by axis. It only ever holds a complete code of the table.

import { post } from "./requests.js";

const dialog = document.getElementById("axes");
const [tabs, values] = [dialog.querySelector(".axes"), dialog.querySelector("ul")];
const APPROACH = 4;
const MISSING = { side: 3, site: 3, "body part": 3, approach: APPROACH, device: 5, qualifier: 6 };

let [coder, shown, place, picked] = ["", null, APPROACH, null];
let working = Promise.resolve();

const copyOf = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

// Each key waits for the answer to the one before it.
function inTurn(step) {
  working = working.then(() => dialog.open && step()).catch((error) => (dialog.querySelector('[role="status"]').textContent = error.message));
}

function items(axes) {
  return axes.map(({ name, character, words }, at) => {
    const item = copyOf("axis");
    item.dataset.place = at;
    [name, character, words].forEach((text, part) => (item.children[part].textContent = text));
    return item;
  });
}

async function show(code, at) {
  shown = await post(dialog.dataset.url, { coder, code, place: at });
  place = at;
  dialog.querySelector('[role="status"]').textContent = shown.values.length > 1 ? "" : "The table has no other value here.";
  tabs.replaceChildren(...items(shown.axes));
  tabs.children[place].ariaCurrent = "true";
  values.replaceChildren(...shown.values.map((value, index) => {
    const option = copyOf("match");
    const others = [...value.code].some((character, other) => other !== place && character !== shown.code[other]);
    [value.character, value.words || value.description, value.code].forEach((text, part) => (option.children[part].textContent = text));
    option.lastElementChild.classList.toggle("warn", others);
    return Object.assign(option, { id: `value-${index}`, title: value.description, match: value });
  }));
  activate([...values.children].find((option) => option.match.code === shown.code));
}

const active = () => values.querySelector('[aria-selected="true"]');

function activate(option) {
  if (!option) return;
  active()?.setAttribute("aria-selected", "false");
  option.setAttribute("aria-selected", "true");
  values.setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
  const { code, description, character, words } = option.match;
  dialog.querySelector("p").textContent = `${code} ${description}`;
  [tabs.children[place].children[1].textContent, tabs.children[place].children[2].textContent] = [character, words];
}

const moveTo = (at) => at >= 0 && at < 7 && active() && show(active().match.code, at);

function pick(option) {
  if (!option) return;
  dialog.close();
  picked({ code: option.match.code, description: option.match.description, coder, line: "" });
}

// Fills in the axes of a row that the page did not come with.
export async function nameAxes(row, ofCoder) {
  const { given } = await post(dialog.dataset.url, { coder: ofCoder, code: row.dataset.code, place: 0 });
  row.querySelector(".axes").replaceChildren(...items(given));
}

// Starts on the given axis, or else on the first that the code or the text lacks. Calls `then` with the new code.
export function changeAxis(row, ofCoder, at, then) {
  const { code, missing } = row.dataset;
  [coder, picked] = [ofCoder, then];
  dialog.querySelector("h2").textContent = `Change ${code}`;
  for (const part of [tabs, values, dialog.querySelector("p")]) part.replaceChildren();
  dialog.showModal();
  values.focus();
  inTurn(() => show(code, at ?? (code.length < 7 ? code.length : (MISSING[missing] ?? APPROACH))));
}

const KEYS = {
  ArrowDown: () => activate(active()?.nextElementSibling),
  ArrowUp: () => activate(active()?.previousElementSibling),
  ArrowLeft: () => moveTo(place - 1),
  ArrowRight: () => moveTo(place + 1),
  Enter: () => pick(active()),
};

dialog.addEventListener("keydown", (event) => {
  const step = /^[1-7]$/.test(event.key) ? () => moveTo(event.key - 1) : KEYS[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  inTurn(step);
});

dialog.addEventListener("click", ({ target }) => {
  const [tab, option] = [target.closest("[data-place]"), target.closest('[role="option"]')];
  if (target === dialog) dialog.close();
  else if (tab) inTurn(() => moveTo(Number(tab.dataset.place)));
  else if (option) inTurn(() => pick(option));
});
