// The witness's screen. Each step is kept on the device until the server has it, and is sent until it does.
// All text comes from the server's templates.

const screen = () => document.getElementById("screen");
const waiting = document.getElementById("waiting");
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// A double tap must not answer a question that the witness has not seen yet.
const DOUBLE_TAP = 300;
const SLOW = 2500;
const GIVE_UP = 15000;

// Named after the interview, not the link, so that a new link finds what an expired one could not send.
const slot = `semface-witness:${screen().dataset.slot}:`;
let busy = false;
let highlighted = true;

// A browser may refuse storage. The step is then still held in memory and sent again.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}
const kept = (name) => withStorage((storage) => storage.getItem(slot + name));
const keep = (name, value) => withStorage((storage) => storage.setItem(slot + name, value));
const forget = (name) => withStorage((storage) => storage.removeItem(slot + name));

async function deliver(body) {
  for (let attempt = 0; ; attempt++) {
    try {
      const signal = AbortSignal.timeout(GIVE_UP);
      const response = await fetch(location.pathname, { method: "POST", body: new URLSearchParams(body), signal });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      // Anything else is an error page, a proxy's or a guest network's: the step may not have arrived.
      if (page.getElementById("screen")) return page;
    } catch {}
    waiting.hidden = false;
    await pause(Math.min(500 * 2 ** attempt, 4000));
  }
}

function setBusy(value) {
  busy = value;
  for (const button of screen().querySelectorAll("button")) button.ariaDisabled = value ? "true" : null;
}

async function send(body) {
  setBusy(true);
  keep("unsent", body);
  const settled = pause(DOUBLE_TAP);
  const slow = setTimeout(() => (waiting.hidden = false), SLOW);
  const page = await deliver(body);
  clearTimeout(slow);
  const next = document.adoptNode(page.getElementById("screen"));
  // A dead link's screen belongs to no interview, and has stored nothing.
  if (next.dataset.slot) forget("unsent");
  await Promise.race([picturesOf(next), pause(SLOW)]);
  screen().replaceWith(next);
  document.title = page.title;
  waiting.hidden = true;
  setBusy(true);
  prepare();
  scrollTo(0, 0);
  (next.querySelector("[aria-invalid=true]") ?? next.querySelector("h1")).focus();
  await settled;
  setBusy(false);
}

// The face and the words of a question appear together.
function picturesOf(part) {
  const sources = [...part.querySelectorAll("image")].map((image) => image.getAttribute("href"));
  const pictures = [...part.querySelectorAll("img"), ...sources.map((src) => Object.assign(new Image(), { src }))];
  return Promise.allSettled(pictures.map((picture) => picture.decode()));
}

function prepare() {
  const { step, slot } = screen().dataset;
  const highlight = document.getElementById("highlight");
  if (highlight) highlight.checked = highlighted;
  if (slot && step !== "description") forget("description");
  if (step === "done") forget("confidence");
  const form = screen().querySelector("[data-draft]");
  if (!form) return;
  for (const [name, value] of new URLSearchParams(kept(step) ?? "")) form.elements[name].value = value;
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (busy) return;
  event.submitter?.classList.add("chosen");
  send(new URLSearchParams(new FormData(event.target, event.submitter)).toString());
});

document.addEventListener("input", ({ target }) => {
  if (target.id === "highlight") highlighted = target.checked;
  if (target.form?.matches("[data-draft]")) keep(screen().dataset.step, new URLSearchParams(new FormData(target.form)));
});

document.addEventListener("keydown", (event) => {
  // Enter in a one-line field would lock the description before the witness meant to.
  if (event.key === "Enter" && event.target.matches("[data-draft] input")) return event.preventDefault();
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const button = screen().querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!button) return;
  event.preventDefault();
  if (!event.repeat) button.click();
});

prepare();
if (kept("unsent")) send(kept("unsent"));
