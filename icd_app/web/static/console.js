// What every page shares: local times, parts that refresh themselves, and forms that cannot be sent twice.

const format = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

function showLocalTimes() {
  for (const time of document.querySelectorAll("time[datetime]")) {
    time.textContent = format.format(new Date(time.dateTime));
  }
}

const isInUse = (part) => part.contains(document.activeElement) && document.activeElement.matches("input, select");

// Puts the server's current version in the place of each part.
export async function replaceParts(parts, response, isSpared = () => false) {
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of parts) {
    const next = fresh.getElementById(part.id);
    if (next && !isSpared(part)) part.replaceWith(next);
  }
  showLocalTimes();
}

// A part with data-live is refreshed until the server's version no longer asks for it.
async function refresh() {
  const parts = document.querySelectorAll("[data-live]");
  if (!parts.length) return;
  const response = document.hidden ? null : await fetch(parts[0].dataset.live).catch(() => null);
  if (response?.redirected) return location.reload();
  if (response?.ok) await replaceParts(parts, response, isInUse);
  setTimeout(refresh, 1500);
}

document.addEventListener("submit", ({ submitter }) => {
  if (!submitter?.dataset.busy) return;
  const label = submitter.textContent;
  submitter.textContent = submitter.dataset.busy;
  submitter.disabled = true;
  addEventListener("pageshow", () => Object.assign(submitter, { textContent: label, disabled: false }), { once: true });
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]")) target.form.requestSubmit();
  // A browser shows a bare connection error if the server refuses an upload that it is still sending.
  if (target.matches("[data-max-bytes]")) {
    const tooLarge = target.files[0]?.size > Number(target.dataset.maxBytes);
    target.setCustomValidity(tooLarge ? "This file is over the upload limit. Split it." : "");
    target.reportValidity();
  }
});

showLocalTimes();
setTimeout(refresh, 1500);
