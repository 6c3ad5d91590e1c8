// Keeps staff pages from a witness who has the device. Not a module, so that it runs before anything is drawn.
{
  const { visitor } = document.currentScript.dataset;
  const WITNESS_SCREEN = "semface-witness-screen";
  const otherTabs = new BroadcastChannel(WITNESS_SCREEN);
  const hide = () => (document.documentElement.hidden = true);

  // The back-forward cache keeps even a no-store page, and would show it without asking the server.
  addEventListener("pagehide", hide);
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

  // Tabs share their cookies, so only the tab itself knows that it is a witness's.
  if (visitor === "witness") {
    otherTabs.postMessage("opened");
    sessionStorage.setItem(WITNESS_SCREEN, location.pathname);
  } else if (visitor === "signing-in") {
    addEventListener("submit", () => sessionStorage.removeItem(WITNESS_SCREEN));
  } else if (visitor === "staff") {
    const leaveFor = (address) => hide() && location.replace(address);
    otherTabs.onmessage = () => leaveFor("/");
    const screen = sessionStorage.getItem(WITNESS_SCREEN);
    if (screen) leaveFor(screen);
  }
}
