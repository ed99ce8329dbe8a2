// A form with data-form is sent in place, so that a mistake loses neither what was typed nor the chosen files.

import { replaceParts } from "./console.js";
import { send } from "./requests.js";

function showMistake(form, { field, message }) {
  const input = [...form.elements].find((input) => input.name === field && input.type !== "hidden");
  const note = Object.assign(document.createElement("p"), { className: "mistake", role: "alert", textContent: message });
  const holder = input?.closest(".field");
  if (!holder) return form.appendChild(note).scrollIntoView({ block: "nearest" });
  holder.append(note);
  input.closest("details")?.setAttribute("open", "");
  input.ariaInvalid = true;
  input.focus();
}

async function submit(form, button) {
  const fields = new FormData(form, button);
  for (const [name, value] of [...fields]) if (value.name === "") fields.delete(name);
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
  const response = await send(button?.getAttribute("formaction") ?? form.getAttribute("action"), body, { "X-In-Place": "true" });
  if (response.headers.has("Location")) {
    location.assign(response.headers.get("Location"));
    // The form stays busy until the next page is there.
    return new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
  }
  showNotice(form, await response.json());
  const parts = document.querySelectorAll("[data-follows-forms]");
  const page = parts.length ? await fetch(location.pathname).catch(() => null) : null;
  if (page?.ok) await replaceParts(parts, page);
}

function showNotice(form, { notice, secret }) {
  const output = Object.assign(document.createElement("output"), { textContent: notice });
  if (secret) output.append(Object.assign(document.createElement("code"), { textContent: secret }));
  for (const input of form.querySelectorAll('[type="file"], [data-cleared]')) input.value = "";
  form.append(output);
  output.scrollIntoView({ block: "nearest" });
}

// The second click of a double click can land on the next page, whose button in that place does something else.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form?.matches("[data-form]")) event.preventDefault();
});

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (!form.matches("[data-form]")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  for (const note of form.querySelectorAll(".mistake, output")) note.remove();
  for (const input of form.elements) input.ariaInvalid = null;
  form.ariaBusy = true;
  await submit(form, button).catch((error) => showMistake(form, error));
  form.ariaBusy = null;
});
