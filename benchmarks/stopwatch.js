// From the end of a drag to the first frame after the scores have changed and the script has ended.
() => {
  window.painted = new Promise((done) => addEventListener("pointerup", ({ timeStamp }) => {
    const app = document.querySelector('[data-testid="stApp"]');
    const scores = () => [...document.querySelectorAll('[data-testid="stMetric"]')].map((own) => own.textContent);
    const before = String(scores());
    const look = () => {
      if (String(scores()) === before || app.dataset.testScriptState !== "notRunning") requestAnimationFrame(look);
      else requestAnimationFrame(() => done((performance.now() - timeStamp) / 1000));
    };
    setTimeout(() => app.dataset.testScriptState === "notRunning" && done(null), 6000); // No score changed.
    look();
  }, { once: true, capture: true }));
}
