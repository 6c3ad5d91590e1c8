// A mock witness's trial: the timed look at the face, and the wait that follows.

const moveOn = () => location.replace(location.pathname);

// The clock starts once the face can be drawn, so a slow connection does not shorten the look.
async function expose(face) {
  await face.decode();
  face.hidden = false;
  setTimeout(() => {
    face.remove();
    moveOn();
  }, 1000 * face.dataset.seconds);
}

function countDown(timer) {
  const end = Date.now() + 1000 * timer.dataset.wait;
  const tick = () => {
    const left = Math.ceil((end - Date.now()) / 1000);
    if (left <= 0) return moveOn();
    const parts = [Math.floor(left / 3600), Math.floor(left / 60) % 60, left % 60];
    timer.textContent = parts.map((part) => String(part).padStart(2, "0")).join(":");
    setTimeout(tick, 250);
  };
  tick();
}

// The face is sent once, so the second half of a double click would throw it away.
function submitOnce(form) {
  form.addEventListener("submit", () => form.addEventListener("submit", (event) => event.preventDefault()));
}

document.querySelectorAll("[data-seconds]").forEach(expose);
document.querySelectorAll("[data-wait]").forEach(countDown);
document.querySelectorAll("[data-once]").forEach(submitOnce);
