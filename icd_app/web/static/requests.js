// Requests that outlive a login: when it has ended, the page asks for the password and sends them again.

const dialog = document.getElementById("sign-in");
const guardOf = (page) => page.querySelector('[name="csrf"]');
const pageOf = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
let signingIn = null;

async function signIn(form) {
  const fields = new URLSearchParams(new FormData(form));
  fields.set("csrf", guardOf(await pageOf(await fetch("/login"))).value);
  const response = await fetch("/login", { method: "POST", body: fields });
  const page = await pageOf(response);
  if (!response.ok) return page.querySelector('[role="alert"]').textContent;
  for (const guard of document.querySelectorAll('[name="csrf"]')) guard.value = guardOf(page).value;
  dialog.close("signed in");
  return "";
}

function askToSignIn() {
  const form = dialog.querySelector("form");
  form.onsubmit = async (event) => {
    event.preventDefault();
    form.querySelector(".mistake").textContent = await signIn(form).catch(() => "The server did not answer.");
    form.elements.password.value = "";
  };
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(!!dialog.returnValue))).finally(() => (signingIn = null));
}

// Gives the response if it is a success. Otherwise it throws an error with the `status`, and any `field` at fault.
export async function send(url, body, headers = {}) {
  const all = { ...headers, Accept: "application/json", "X-CSRF-Token": guardOf(document).value };
  const response = await fetch(url, { method: "POST", headers: all, body }).catch(() => null);
  if (response?.ok) return response;
  const answer = await response?.json().catch(() => null);
  if (response?.status === 401 || answer?.field === "csrf") {
    if (await (signingIn ??= askToSignIn())) return send(url, body, headers);
    throw new Error("You have been signed out. What you entered is still here: try again.");
  }
  const error = new Error(answer?.detail ?? "The server did not answer. What you entered is still here: try again.");
  throw Object.assign(error, { status: response?.status, field: answer?.field });
}

export const post = async (url, body) => (await send(url, JSON.stringify(body), { "Content-Type": "application/json" })).json();
