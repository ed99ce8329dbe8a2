// A form with data-form is sent in place, so that a mistake loses neither what was typed nor the chosen files.

import { send } from "./requests.js";

function showMistake(form, { field, message }) {
  const input = [...form.elements].find((input) => input.name === field && input.type !== "hidden");
  const note = Object.assign(document.createElement("p"), { className: "mistake", role: "alert", textContent: message });
  const holder = input?.closest(".field");
  if (!holder) return form.append(note);
  holder.append(note);
  input.closest("details")?.setAttribute("open", "");
  input.ariaInvalid = true;
  input.focus();
}

async function submit(form, button) {
  const fields = new FormData(form, button);
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
  for (const [name, value] of [...fields]) if (value.name === "") fields.delete(name);
  const response = await send(button?.getAttribute("formaction") ?? form.getAttribute("action"), body);
  if (response.redirected) {
    location.assign(response.url);
    // The form stays busy until the next page is there.
    return new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
  }
  const { notice, secret = "" } = await response.json();
  const output = form.querySelector("output");
  form.reset();
  output.replaceChildren(notice, " ", Object.assign(document.createElement("code"), { textContent: secret }));
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (!form.matches("[data-form]")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  for (const note of form.querySelectorAll(".mistake")) note.remove();
  for (const input of form.elements) input.ariaInvalid = null;
  form.ariaBusy = true;
  await submit(form, button).catch((error) => showMistake(form, error));
  form.ariaBusy = null;
});
