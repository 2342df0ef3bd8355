const LONGEST_RECONNECTION_MS = 60_000; // The controls never stay disabled for longer.

// Call `listener` whenever the tab has found its server again. Return a function that stops this.
//
// After a restart, the server knows none of the page's widgets until it has made the page once more.
// Streamlit does not ask it to, so the first click would be dropped. So would one during that run, and until
// it ends the page has the attribute `data-reconnecting`, under which the frame's styles disable the controls.
function onReconnection(listener) {
  const app = document.querySelector('[data-testid="stApp"]');
  const attribute = "data-test-connection-state";
  const scriptState = "data-test-script-state";
  const markReconnecting = (isReconnecting) => document.body.toggleAttribute("data-reconnecting", isReconnecting);
  let hasRun = false;
  let timer;
  const observer = new MutationObserver((changes) => {
    if (changes.some(({ attributeName }) => attributeName === attribute) && app.getAttribute(attribute) === "CONNECTED") {
      hasRun = false;
      markReconnecting(true);
      clearTimeout(timer);
      timer = setTimeout(() => markReconnecting(false), LONGEST_RECONNECTION_MS);
      listener();
    } else if (app.getAttribute(scriptState) === "running") {
      hasRun = true;
    } else if (hasRun && app.getAttribute(scriptState) === "notRunning") {
      markReconnecting(false);
    }
  });
  observer.observe(app, { attributeFilter: [attribute, scriptState] });
  return () => {
    observer.disconnect();
    markReconnecting(false);
  };
}
