// The timelines and time buttons seek the player, and a frame's button also outlines its face.

const player = document.querySelector("video");
const outline = document.querySelector("[data-outline]");
const PLAYER_ROUNDING = 0.005;

function seek(seconds, box) {
  player.pause();
  player.currentTime = seconds + PLAYER_ROUNDING;
  outline.toggleAttribute("hidden", !box);
  outline.dataset.time = player.currentTime;
  box?.forEach((share, side) => outline.setAttribute(["x", "y", "width", "height"][side], `${100 * share}%`));
  player.scrollIntoView({ block: "nearest" });
}

function followPlayer() {
  if (Math.abs(player.currentTime - outline.dataset.time) > 0.02) outline.toggleAttribute("hidden", true);
  for (const line of document.querySelectorAll("[data-duration] line")) {
    const at = `${(100 * player.currentTime) / line.parentNode.dataset.duration}%`;
    line.setAttribute("x1", at);
    line.setAttribute("x2", at);
  }
}

if (player) {
  player.addEventListener("timeupdate", followPlayer);
  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-seek]");
    const timeline = event.target.closest("[data-duration]");
    if (button) seek(Number(button.dataset.seek), button.dataset.box && JSON.parse(button.dataset.box));
    if (timeline) {
      const { left, width } = timeline.getBoundingClientRect();
      seek(((event.clientX - left) / width) * timeline.dataset.duration);
    }
  });
}
