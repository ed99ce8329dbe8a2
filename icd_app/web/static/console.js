// What every page shares: local times, parts that refresh themselves, and forms that cannot be sent twice.

const format = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

function showLocalTimes() {
  for (const time of document.querySelectorAll("time[datetime]")) {
    time.textContent = format.format(new Date(time.dateTime));
  }
}

// A part with data-live is replaced by the server's current one, until that one no longer asks for it.
async function refresh() {
  const parts = document.querySelectorAll("[data-live]");
  if (!parts.length) return;
  const response = document.hidden ? null : await fetch(parts[0].dataset.live).catch(() => null);
  if (response?.redirected) return location.reload();
  if (response?.ok) {
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of parts) {
      const next = fresh.getElementById(part.id);
      const inUse = part.contains(document.activeElement) && document.activeElement.matches("input, select");
      if (next && !inUse) part.replaceWith(next);
    }
    showLocalTimes();
  }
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
