// Time a drag, from its end to the first frame in which all that it changed is painted.
// The scores must have changed, the script must have ended, and then nothing may change for a moment.
// `window.painted` becomes a promise of the seconds, or of null if the drag changed no score.
() => {
  const QUIET_MS = 100;
  const GIVE_UP_MS = 6000;
  const app = document.querySelector('[data-testid="stApp"]');
  const scores = () => String([...document.querySelectorAll('[data-testid="stMetric"]')].map((metric) => metric.textContent));
  const drawings = () => [...document.querySelectorAll('[data-testid="stBidiComponentIsolated"]')]
    .map(({ shadowRoot }) => shadowRoot?.querySelector(".drawing > svg, td"));
  const snapshot = () => [scores(), app.dataset.testScriptState, ...drawings()];

  function timeUntilPainted(releasedAt, resolve) {
    const scoresBefore = scores();
    let previous = snapshot();
    let hasChanged = false;
    let paintedAt = Infinity;

    function checkFrame() {
      const current = snapshot();
      if (hasChanged) paintedAt = performance.now(); // What changed in the last frame has been painted by this one.
      hasChanged = current.some((part, index) => part !== previous[index]);
      previous = current;
      const [currentScores, scriptState] = current;
      const hasResult = currentScores !== scoresBefore && scriptState === "notRunning";
      if (hasResult && !hasChanged && performance.now() > paintedAt + QUIET_MS) {
        resolve((paintedAt - releasedAt) / 1000);
      } else {
        requestAnimationFrame(checkFrame);
      }
    }

    setTimeout(() => {
      if (scores() === scoresBefore && app.dataset.testScriptState === "notRunning") resolve(null);
    }, GIVE_UP_MS);
    checkFrame();
  }

  window.painted = new Promise((resolve) => {
    addEventListener("pointerup", ({ timeStamp }) => timeUntilPainted(timeStamp, resolve), { once: true, capture: true });
  });
}
