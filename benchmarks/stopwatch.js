// From the end of a drag to the first frame in which all that it changed is painted.
// The scores must have changed, the script must have ended, and then nothing may change for a moment.
() => {
  const QUIET_MS = 100;
  const app = document.querySelector('[data-testid="stApp"]');
  const scores = () => String([...document.querySelectorAll('[data-testid="stMetric"]')].map((own) => own.textContent));
  const drawings = () => [...document.querySelectorAll('[data-testid="stBidiComponentIsolated"]')]
    .map(({ shadowRoot }) => shadowRoot?.querySelector(".drawing > svg, td"));
  const shown = () => [scores(), app.dataset.testScriptState, ...drawings()];
  window.painted = new Promise((done) => addEventListener("pointerup", ({ timeStamp }) => {
    const before = scores();
    let [last, hasChanged, paintedAt] = [shown(), false, Infinity];
    const look = () => {
      const now = shown();
      if (hasChanged) paintedAt = performance.now();
      hasChanged = now.some((part, index) => part !== last[index]);
      last = now;
      const isOver = !hasChanged && now[0] !== before && now[1] === "notRunning" && performance.now() > paintedAt + QUIET_MS;
      isOver ? done((paintedAt - timeStamp) / 1000) : requestAnimationFrame(look);
    };
    setTimeout(() => scores() === before && app.dataset.testScriptState === "notRunning" && done(null), 6000); // No score changed.
    look();
  }, { once: true, capture: true }));
}
