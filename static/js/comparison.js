// Two faces that zoom and move together, each with other pictures to choose from.

const comparison = document.querySelector("[data-comparison]");
const zoom = comparison.querySelector("#zoom");
const panes = comparison.querySelectorAll("[data-pane]");
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// The point that stays still under the zoom, as shares of a pane.
let centre = [0.5, 0.5];

function move(by) {
  centre = centre.map((share, axis) => Math.min(1, Math.max(0, share + by[axis])));
  comparison.style.setProperty("--zoom", zoom.value);
  comparison.style.setProperty("--centre", centre.map((share) => `${100 * share}%`).join(" "));
  comparison.classList.toggle("zoomed", zoom.value > 1);
}

zoom?.addEventListener("input", () => move([0, 0]));

for (const pane of zoom ? panes : []) {
  let last;
  let dragged = false;
  pane.addEventListener("pointerdown", (event) => {
    pane.setPointerCapture(event.pointerId);
    [last, dragged] = [event, false];
  });
  pane.addEventListener("pointermove", (event) => {
    if (!pane.hasPointerCapture(event.pointerId) || zoom.value <= 1) return;
    const hidden = zoom.value - 1;
    move([(last.clientX - event.clientX) / pane.clientWidth / hidden, (last.clientY - event.clientY) / pane.clientHeight / hidden]);
    [last, dragged] = [event, true];
  });
  // For those who cannot drag: a click brings that part towards the middle.
  pane.addEventListener("click", ({ clientX, clientY }) => {
    if (dragged || zoom.value <= 1) return;
    const { x, y, width, height } = pane.getBoundingClientRect();
    move([(clientX - x) / width, (clientY - y) / height].map((share) => (share - 0.5) / (zoom.value - 1)));
  });
  pane.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key] || zoom.value <= 1) return;
    event.preventDefault();
    move(ARROWS[event.key].map((step) => step / 10));
  });
}

comparison.addEventListener("click", ({ target }) => {
  const chosen = target.closest(".thumbnails button");
  if (!chosen) return;
  for (const button of chosen.parentElement.children) button.ariaPressed = button === chosen;
  chosen.closest("figure").querySelector("[data-pane] img").src = chosen.querySelector("img").src;
});
