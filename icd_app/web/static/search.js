// The dialog that finds a code by its characters or its words.

const dialog = document.getElementById("search");
const { words, coder, line } = dialog.querySelector("form").elements;
const matches = document.getElementById("matches");
const status = document.getElementById("search-status");

let latest = Promise.resolve();
let picked = null;

const active = () => matches.querySelector('[aria-selected="true"]');

function activate(option) {
  if (!option) return;
  active()?.setAttribute("aria-selected", "false");
  option.setAttribute("aria-selected", "true");
  words.setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
}

function optionFor(match, index) {
  const option = document.getElementById("match").content.firstElementChild.cloneNode(true);
  const [code, description, note] = option.children;
  [code.textContent, description.textContent, note.textContent] = [match.code, match.description, match.note];
  note.hidden = !match.note;
  return Object.assign(option, { id: `match-${index}`, match });
}

function search(post) {
  const asked = post(dialog.dataset.url, { coder: coder.value, words: words.value })
    .then((found) => [found, found.length || !words.value.trim() ? "" : "No code matches. Try fewer words."])
    .catch((error) => [[], error.message])
    .then(([found, message]) => {
      // A slow answer to an earlier keystroke must not replace a later one's.
      if (asked !== latest) return;
      matches.replaceChildren(...found.map(optionFor));
      status.textContent = message;
      activate(matches.firstElementChild);
    });
  latest = asked;
}

function pick(option) {
  if (!option || !dialog.open) return;
  dialog.close();
  picked({ ...option.match, coder: coder.value, line: line && !line.hidden ? line.value : "" });
}

// The server indexes a code table at its first search, which nobody should have to wait for.
export function warmUp(post) {
  for (const { value } of coder.options) post(dialog.dataset.url, { coder: value, words: "" }).catch(() => null);
}

// Calls `then` with {code, description, coder, line} once a code is picked.
export function findCode(post, given, then) {
  picked = then;
  dialog.querySelector("h2").textContent = given.title;
  document.getElementById("search-evidence").textContent = given.span ? `Evidence: “${given.span.words.slice(0, 200)}”` : "";
  Object.assign(coder, { value: given.coder, disabled: given.replacing });
  if (line) Object.assign(line, { value: given.line || line.options[0].value, disabled: given.replacing || !!given.span, hidden: given.lineless });
  words.value = given.words.slice(0, words.maxLength);
  words.oninput = coder.onchange = () => search(post);
  matches.replaceChildren();
  dialog.showModal();
  words.focus();
  words.select();
  search(post);
}

dialog.addEventListener("keydown", async (event) => {
  if (event.key === "Enter") {
    event.preventDefault();
    await latest;
    pick(active());
  } else if (event.target === words && ["ArrowDown", "ArrowUp"].includes(event.key)) {
    event.preventDefault();
    activate(event.key === "ArrowDown" ? active()?.nextElementSibling : active()?.previousElementSibling);
  }
});

dialog.addEventListener("click", ({ target }) => (target === dialog ? dialog.close() : pick(target.closest("li"))));
