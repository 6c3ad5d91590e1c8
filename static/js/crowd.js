// The crowd worker's task, tutorial and waiting pages, and the form that imports comparisons.

const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const task = JSON.parse(find("#task")?.textContent ?? "{}");

// A pair takes no answer this soon after it appears, so a double tap cannot answer one that was never seen.
const SETTLE_MILLISECONDS = 200;
const SLOW_MILLISECONDS = 3000;
const GIVE_UP_MILLISECONDS = 20000;

function notify(selector, isShown) {
  if (find(selector)) find(selector).hidden = !isShown;
}

function load(address) {
  return Object.assign(new Image(), { src: address });
}

function showQuestion(attribute, images, done, total) {
  const words = task.wording[attribute];
  if (find(".asking").dataset.attribute !== attribute) {
    find(".asking").dataset.attribute = attribute;
    find(".asking").animate({ backgroundColor: ["#fbe3a6", "transparent"] }, 1200);
    for (const part of findAll("[data-word]")) part.textContent = words[part.dataset.word];
    for (const picture of findAll("[data-picture]")) picture.src = words[picture.dataset.picture];
  }
  findAll("[data-face]").forEach((frame, side) => frame.replaceChildren(Object.assign(images[side], { alt: frame.dataset.face })));
  Object.assign(find(".batch progress"), { max: total, value: done });
  find("[data-count]").textContent = `${done + 1} / ${total}`;
}

function onAnswer(handle) {
  const buttons = findAll("[data-outcome]");
  for (const button of buttons) button.addEventListener("click", () => handle(Number(button.dataset.outcome)));
  document.addEventListener("keydown", (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !find("[data-use-keys]").checked) return;
    buttons.find((button) => button.dataset.keys.split(" ").includes(event.key.toLowerCase()))?.click();
  });
}

function runTutorial() {
  let step = -1;
  const feedback = (kind) => findAll("[data-feedback]").forEach((note) => (note.hidden = note.dataset.feedback !== kind));
  const next = () => {
    const { attribute, outcome } = task.practice[++step];
    const words = task.wording[attribute];
    const images = [load(words.morePicture), load(words.lessPicture)];
    showQuestion(attribute, outcome > 0 ? images : images.reverse(), step, task.practice.length);
    for (const truth of findAll("[data-truth]")) truth.textContent = outcome > 0 ? words.more : words.less;
    feedback(null);
    find("[data-next]").hidden = true;
  };
  onAnswer((outcome) => {
    const isRight = outcome === task.practice[step].outcome;
    feedback(isRight ? "right" : "wrong");
    if (!isRight) return;
    const isLast = step === task.practice.length - 1;
    find(isLast ? "[data-start]" : "[data-next]").hidden = false;
    find(isLast ? "[data-start] button" : "[data-next]").focus();
  });
  find("[data-next]").addEventListener("click", next);
  next();
}

// Answers wait in the outbox, which outlives the page, until the server has stored them.
function openOutbox(name) {
  let answers = [];
  try {
    answers = JSON.parse(localStorage.getItem(name)) ?? [];
  } catch {
    // Storage is switched off: the outbox lasts as long as the page.
  }
  const save = () => {
    try {
      if (answers.length) localStorage.setItem(name, JSON.stringify(answers));
      else localStorage.removeItem(name);
    } catch {
      // As above.
    }
  };
  return { answers, save };
}

// The server's next state, or null where the request should be made again.
async function post(address, answer = {}) {
  const options = { method: "POST", body: new URLSearchParams(answer), signal: AbortSignal.timeout(GIVE_UP_MILLISECONDS) };
  const slow = setTimeout(() => notify("[data-slow]", find("[data-offline]")?.hidden), SLOW_MILLISECONDS);
  const response = await fetch(address, options).catch(() => null);
  clearTimeout(slow);
  notify("[data-slow]", false);
  if (response?.status === 404) return { stage: "gone", pairs: [] };
  notify("[data-too-fast]", response?.status === 429);
  notify("[data-offline]", !response?.ok && response?.status !== 429);
  return response?.ok ? response.json().catch(() => null) : null;
}

function runTask(address) {
  const outbox = openOutbox(address);
  const images = new Map();
  let state = task.state;
  let shown = null;
  let sending = false;
  let whenSent = null;

  const waiting = () => state.pairs.filter(({ id }) => !outbox.answers.some(({ pair }) => pair === id));
  const setBusy = (busy) => findAll("[data-outcome]").forEach((button) => button.setAttribute("aria-disabled", busy));

  async function show() {
    for (const { id, faces } of waiting()) if (!images.has(id)) images.set(id, faces.map(load));
    const [pair] = waiting();
    if (pair?.id === shown?.id && pair) return;
    shown = null;
    setBusy(true);
    if (!pair) return;
    const decoded = Promise.all(images.get(pair.id).map((image) => image.decode())).then(() => true, () => false);
    const slow = setTimeout(() => notify("[data-no-faces]", true), SLOW_MILLISECONDS);
    const hasFaces = await Promise.race([decoded, pause(GIVE_UP_MILLISECONDS)]);
    clearTimeout(slow);
    notify("[data-no-faces]", !hasFaces);
    if (!hasFaces) {
      images.delete(pair.id);
      await pause(1000);
      return send();
    }
    if (shown || waiting()[0]?.id !== pair.id) return;
    showQuestion(pair.attribute, images.get(pair.id), state.done + state.pairs.length - waiting().length, state.total);
    const current = (shown = { id: pair.id, isSettled: false });
    await pause(SETTLE_MILLISECONDS);
    current.isSettled = true;
    if (shown === current) setBusy(false);
  }

  // Sends the outbox in order. With nothing in it, asks once where the worker stands.
  async function send() {
    if (sending) return;
    sending = true;
    do {
      const [answer] = outbox.answers;
      let reply;
      while (!(reply = await post(address, answer))) await pause(1500);
      if (answer) outbox.answers.shift();
      outbox.save();
      state = reply;
      show();
    } while (outbox.answers.length);
    sending = false;
    if (state.stage !== "working") location.reload();
    else whenSent?.();
  }

  onAnswer((outcome) => {
    if (!shown?.isSettled) return;
    outbox.answers.push({ pair: shown.id, outcome });
    outbox.save();
    images.delete(shown.id);
    show();
    send();
  });
  find("[data-after-answers]")?.addEventListener("submit", (event) => {
    event.preventDefault();
    whenSent = () => event.target.submit();
    send();
  });
  addEventListener("beforeunload", (event) => outbox.answers.length && event.preventDefault());
  show();
  if (outbox.answers.length) send();
}

// Sends what an earlier page left unsent, and reloads if that or the study moves the worker on.
async function runRest({ rest: address, stage }) {
  const outbox = openOutbox(address);
  const hadAnswers = outbox.answers.length > 0;
  while (outbox.answers.length) {
    if (await post(address, outbox.answers[0])) outbox.answers.shift();
    else await pause(1500);
    outbox.save();
  }
  if (hadAnswers) return location.reload();
  while (stage === "waiting" || stage === "paused") {
    await pause(10000);
    if (((await post(address))?.stage ?? stage) !== stage) return location.reload();
  }
}

// Keeps the chosen file chosen, so that it can be imported after it has been checked.
async function importFile(event) {
  event.preventDefault();
  const form = event.target;
  const body = new FormData(form, event.submitter);
  const setBusy = (busy) => {
    find("[data-busy]").hidden = !busy;
    form.querySelectorAll("button").forEach((button) => (button.disabled = busy));
  };
  setBusy(true);
  const text = await fetch(location.href, { method: "POST", body }).then((response) => response.text()).catch(() => "");
  const answer = new DOMParser().parseFromString(text, "text/html");
  const report = answer.getElementById("report");
  if (report) find("#imports").replaceWith(answer.getElementById("imports"));
  const failure = Object.assign(document.createElement("p"), { className: "notice error", textContent: find("#report").dataset.failed });
  find("#report").replaceChildren(...(report?.children.length ? report.childNodes : [failure]));
  setBusy(false);
}

if (find("[data-task]")) runTask(find("[data-task]").dataset.task);
if (find("[data-tutorial]")) runTutorial();
if (find("[data-rest]")) runRest(find("[data-rest]").dataset);
find("[data-submits]")?.addEventListener("click", () => notify("[data-after-submitting]", true));
find("[data-import]")?.addEventListener("submit", importFile);
