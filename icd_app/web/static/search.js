// The dialog that finds a code by its characters or its words.

import { post } from "./requests.js";

const dialog = document.getElementById("search");
const { words, line } = dialog.querySelector("form").elements;
const matches = document.getElementById("matches");
const about = document.getElementById("about");
const status = document.getElementById("search-status");

let [coder, isOnly] = ["", false];
let latest = null;
let picked = null;
let held = null;

const active = () => matches.querySelector('[aria-selected="true"]');
const element = (name, properties) => Object.assign(document.createElement(name), properties);

function relatives(title, listed) {
  const links = listed.map(([code, description]) => element("button", { type: "button", value: code, textContent: `${code} ${description}` }));
  return links.length ? [element("h3", { textContent: title }), ...links] : [];
}

function activate(option) {
  if (!option) return;
  active()?.setAttribute("aria-selected", "false");
  option.setAttribute("aria-selected", "true");
  words.setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
  const { parents, children, notes } = option.match;
  about.replaceChildren(...relatives("Parents", parents), ...notes.map((note) => element("p", { textContent: note })), ...relatives("Children", children));
}

function optionFor(match, index) {
  const option = document.getElementById("match").content.firstElementChild.cloneNode(true);
  const [code, description, note] = option.children;
  const remark = [match.note, "several" in dialog.dataset && match.coder].filter(Boolean).join(" · ");
  [code.textContent, description.textContent, note.textContent] = [match.code, match.description, remark];
  note.hidden = !remark;
  return Object.assign(option, { id: `match-${index}`, match });
}

function search() {
  const asked = post(dialog.dataset.url, { coder, words: words.value })
    .then((found) => found.filter((match) => !isOnly || match.coder === coder))
    .then((found) => [found, found.length || !words.value.trim() ? "" : "No code matches. Try fewer words."])
    .catch((error) => [[], error.message])
    .then(([found, message]) => {
      // A slow answer to an earlier keystroke must not replace a later one's.
      if (asked !== latest) return;
      latest = null;
      matches.replaceChildren(...found.map(optionFor));
      about.replaceChildren();
      status.textContent = message;
      activate(matches.firstElementChild);
    });
  latest = asked;
}

function pick(option) {
  if (!option || !dialog.open) return;
  dialog.close();
  picked({ ...option.match, line: line && !line.hidden ? line.value : "" });
}

// Enter waits for the answer to what was typed. Keys pressed meanwhile are for what follows, and are held till then.
async function pickTyped() {
  if (!latest) return pick(active());
  held = [];
  while (latest) await latest;
  const keys = held;
  held = null;
  pick(active());
  if (!dialog.open) keys.forEach(replay);
}

function replay(event) {
  if (!dialog.open || held || event.key.length > 1) return (dialog.open ? words : document.body).dispatchEvent(new KeyboardEvent("keydown", event));
  words.setRangeText(event.key, words.selectionStart, words.selectionEnd, "end");
  search();
}

// The server indexes a code table at its first search, which nobody should have to wait for.
export const warmUp = (first) => post(dialog.dataset.url, { coder: first, words: "" }).catch(() => null);

// Calls `then` with {code, description, coder, line} once a code is picked. An underlying cause must be the given coder's.
export function findCode(given, then) {
  picked = then;
  dialog.querySelector("h2").textContent = given.title;
  document.getElementById("search-evidence").textContent = given.span ? `Evidence: “${given.span.words.slice(0, 200)}”` : "";
  [coder, isOnly] = [given.coder, given.lineless];
  if (line) Object.assign(line, { value: given.line || line.options[0].value, disabled: given.replacing || !!given.span, hidden: given.lineless });
  words.value = given.words.slice(0, words.maxLength);
  matches.replaceChildren();
  about.replaceChildren();
  dialog.showModal();
  words.focus();
  words.select();
  search();
}

words.oninput = search;

dialog.addEventListener("keydown", (event) => {
  if (held && event.key !== "Escape") {
    event.preventDefault();
    held.push(event);
  } else if (event.key === "Enter" && !about.contains(event.target)) {
    event.preventDefault();
    pickTyped();
  } else if (event.target === words && ["ArrowDown", "ArrowUp"].includes(event.key)) {
    event.preventDefault();
    activate(event.key === "ArrowDown" ? active()?.nextElementSibling : active()?.previousElementSibling);
  }
});

dialog.addEventListener("close", () => dialog.open || held?.splice(0));

dialog.addEventListener("click", ({ target }) => {
  if (target === dialog) return dialog.close();
  if (!target.matches("#about button")) return pick(target.closest("li"));
  words.value = target.value;
  words.focus();
  search();
});
