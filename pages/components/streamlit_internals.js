// Call `listener` whenever the tab has found its server again. Return a function that stops this.
//
// After a restart, the server knows none of the page's widgets until it has made the page once more.
// Streamlit does not ask it to, so the first click would be dropped.
function onReconnection(listener) {
  const app = document.querySelector('[data-testid="stApp"]');
  const attribute = "data-test-connection-state";
  const observer = new MutationObserver(() => {
    if (app.getAttribute(attribute) === "CONNECTED") listener();
  });
  observer.observe(app, { attributeFilter: [attribute] });
  return () => observer.disconnect();
}
