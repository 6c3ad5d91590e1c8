// Behaviour that any page can ask for with a data attribute.

// Marks a request as made by a timer, so that it does not count as the user being active.
const BACKGROUND = { headers: { "X-Background": "1" } };
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const fetchInBackground = (url) => fetch(url, BACKGROUND).catch(() => null);

// data-job: follow a job's progress, and reload the page when it ends.
async function followJob(box) {
  const bar = box.querySelector("progress");
  const message = box.querySelector("[data-job-message]");
  while (box.isConnected) {
    await pause(700);
    const response = await fetchInBackground(box.dataset.job);
    if ([401, 403, 404].includes(response?.status)) return location.reload();
    if (!response?.ok) continue;
    const job = await response.json();
    if (job.finished_at) return location.reload();
    if (job.message && job.message !== message.textContent) message.textContent = job.message;
    if (job.total) Object.assign(bar, { max: job.total, value: job.done });
    else bar.removeAttribute("value");
    box.querySelector("[data-job-count]").textContent = job.total ? `${Math.floor((100 * job.done) / job.total)}%` : "";
  }
}

// data-live="seconds", on parts with an id: replace them with fresh copies, unless the user is in one.
async function keepLive(parts) {
  const toggle = document.querySelector("[data-live-toggle]");
  for (;;) {
    await pause(1000 * parts[0].dataset.live);
    if (document.hidden || toggle?.checked === false) continue;
    const response = await fetchInBackground(location.href);
    if (response?.redirected) return location.reload();
    if (!response?.ok) continue;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of parts) {
      const fresh = page.getElementById(part.id);
      const inUse = part.contains(document.activeElement) || part.querySelector("details[open]");
      if (fresh && !inUse && fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
    }
  }
}

// data-upload, on a form that includes ui/upload_progress.html: send it with a progress bar.
function upload(form) {
  const box = form.querySelector("[data-upload-progress]");
  const failed = form.querySelector("[data-upload-failed]");
  const request = new XMLHttpRequest();
  const setBusy = (busy) => {
    box.hidden = !busy;
    form.querySelectorAll("button").forEach((button) => (button.disabled = busy));
  };
  request.upload.onprogress = ({ loaded, total }) => Object.assign(box.querySelector("progress"), { max: total, value: loaded });
  request.onloadend = () => {
    const address = new URL(form.action).href;
    if (request.status === 200 && request.responseURL !== address) return location.assign(request.responseURL);
    setBusy(false);
    lastSent = {};
    // Show the refusal here, so that the chosen files stay chosen. With a new token, the next try is no repeat.
    const token = request.responseXML?.querySelector("[name=csrfmiddlewaretoken]");
    if (token) form.elements.csrfmiddlewaretoken.value = token.value;
    const causes = request.responseXML?.querySelectorAll(request.status === 200 ? ".errorlist li, form .notice.error:not([hidden])" : "main > p:first-of-type");
    failed.dataset.text ??= failed.textContent;
    failed.textContent = [...(causes ?? [])].map((cause) => cause.textContent).join(" ") || failed.dataset.text;
    failed.hidden = false;
  };
  request.open("POST", form.action);
  request.responseType = "document";
  request.send(new FormData(form));
  failed.hidden = true;
  setBusy(true);
}

// The server acts on a repeat only once, but it would send a download twice.
const DOUBLE_CLICK = 700;
let lastSent = {};

document.addEventListener("submit", (event) => {
  const button = event.submitter;
  if (button && button === lastSent.button && event.timeStamp - lastSent.at < DOUBLE_CLICK) return event.preventDefault();
  const question = button?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  lastSent = { button, at: event.timeStamp };
  if (event.target.matches("[data-upload]")) {
    event.preventDefault();
    upload(event.target);
  }
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-back]")) history.back();
  if (target.closest("[data-print]")) print();
  if (!target.closest(".account-menu")) document.querySelector(".account-menu")?.removeAttribute("open");
});

document.addEventListener("keydown", ({ key }) => {
  const menu = document.querySelector(".account-menu[open]");
  if (key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

document.querySelectorAll("[data-job]").forEach(followJob);
const liveParts = document.querySelectorAll("[data-live]");
if (liveParts.length) keepLive(liveParts);
document.querySelector("[aria-invalid=true]")?.focus();
