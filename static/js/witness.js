// The witness's screen. Each step is kept on the device until the server has it, and is sent until it does.
// All text comes from the server's templates.

const screen = () => document.getElementById("screen");
const waiting = document.getElementById("waiting");
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// A double tap must not answer a question that the witness has not seen yet.
const DOUBLE_TAP = 300;
const SLOW = 2500;
const GIVE_UP = 15000;
// Only these hold something that the witness said. A "Back" or "Pause" from an hour ago is best forgotten.
const WORTH_KEEPING = ["describe", "reply", "answer", "seal"];

// Named after the interview, not the link, so that a new link finds what an expired one could not send.
const slot = `semface-witness:${screen().dataset.slot}:`;
let busy = false;
let highlighted = true;
let pauseAsked = false;
// The faces ticked on a screen of likenesses, most alike first.
let picked = [];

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
  screen().ariaBusy = value ? "true" : null;
  for (const button of screen().querySelectorAll("button:not(#pause)")) button.ariaDisabled = value ? "true" : null;
}

async function send(body) {
  setBusy(true);
  if (WORTH_KEEPING.includes(new URLSearchParams(body).get("step"))) keep("unsent", body);
  const settled = pause(DOUBLE_TAP);
  const slow = setTimeout(() => (waiting.hidden = false), SLOW);
  const page = await deliver(body);
  clearTimeout(slow);
  const next = document.adoptNode(page.getElementById("screen"));
  // A dead link's screen belongs to no interview, and has stored nothing.
  if (next.dataset.slot) forget("unsent");
  await Promise.race([picturesOf(next), pause(SLOW)]);
  if (pauseAsked && next.querySelector("#pause") && body !== "step=pause") return send("step=pause");
  pauseAsked = false;
  screen().replaceWith(next);
  document.title = page.title;
  waiting.hidden = true;
  setBusy(true);
  prepare();
  scrollTo(0, 0);
  (next.querySelector("[aria-invalid=true]") ?? next.querySelector("h1")).focus();
  await settled;
  if (pauseAsked) return send("step=pause");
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
  const wall = screen().querySelector("[data-picks]");
  if (wall) {
    picked = wall.dataset.picked.split(" ").filter(Boolean);
    for (const box of wall.querySelectorAll("[name=given]")) box.type = "checkbox";
    showPicks(wall);
  }
  const form = screen().querySelector("[data-draft]");
  if (!form) return;
  for (const [name, value] of new URLSearchParams(kept(step) ?? "")) {
    if (name !== "as_of") form.elements[name].value = value;
  }
}

function showPicks(wall) {
  for (const box of wall.querySelectorAll("[name=given]")) {
    box.checked = picked.includes(box.value);
    box.parentElement.querySelector(".order").textContent = picked.indexOf(box.value) + 1 || "";
  }
}

function pick(box) {
  const isFull = box.checked && picked.length >= box.form.dataset.picks;
  picked = picked.filter((face) => face !== box.value);
  if (box.checked && !isFull) picked.push(box.value);
  box.form.querySelector("[data-full]").hidden = !isFull;
  showPicks(box.form);
}

// The face goes at once, whether or not the server can be reached.
function askToPause() {
  pauseAsked = true;
  screen().classList.add("covered");
  screen().querySelector(".cover h2").focus();
  if (!busy) send("step=pause");
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.submitter?.id === "pause") return askToPause();
  if (busy) return;
  event.submitter?.classList.add("chosen");
  const body = new URLSearchParams(new FormData(event.target, event.submitter));
  if (event.target.matches("[data-picks]")) {
    body.delete("given");
    for (const face of picked) body.append("given", face);
  }
  send(body.toString());
});

document.addEventListener("input", ({ target }) => {
  if (target.id === "highlight") highlighted = target.checked;
  if (target.form?.matches("[data-picks]")) pick(target);
  if (target.form?.matches("[data-draft]")) keep(screen().dataset.step, new URLSearchParams(new FormData(target.form)));
});

document.addEventListener("keydown", (event) => {
  // Enter in a one-line field would lock the description before the witness meant to.
  if (event.key === "Enter" && event.target.matches("[data-draft] input")) return event.preventDefault();
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key !== "Escape" && event.target.matches("#marks")) return;
  // A key that types a character answers only while the question has the focus (WCAG 2.1.4).
  const scope = event.key.length === 1 ? event.target.closest("[data-keys]") : !event.shiftKey && screen();
  const button = scope && scope.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!button) return;
  event.preventDefault();
  if (!event.repeat) button.click();
});

prepare();
screen().querySelector("[data-keys] h1")?.focus();
if (kept("unsent")) send(kept("unsent"));
