// Give the browser's history one entry for each page and state, and tell address.py of each Back or Forward.
// It is told by a mark: the parameter `back`, which holds the time of the move.
if (!window.gainlyNavigation) {
  window.gainlyNavigation = true;
  const originalPushState = history.pushState.bind(history);
  const isMarked = () => new URLSearchParams(location.search).has("back");
  let returnedTo = null; // the address, without its mark, to which Back or Forward last led

  // A page opens without parameters and gets them a moment later, and a mark is soon taken off again.
  // Neither is a new entry, or Back would stop there.
  history.pushState = (state, title, address) => {
    const wanted = new URL(address, location);
    const isUnsettled = wanted.pathname === location.pathname && (!location.search || isMarked());
    if (isUnsettled || wanted.href === returnedTo) return history.replaceState(state, title, address);
    returnedTo = null;
    originalPushState(state, title, address);
  };

  const markAddress = () => {
    if (isMarked()) return;
    returnedTo = location.href;
    const address = new URL(returnedTo);
    address.searchParams.set("back", Date.now());
    history.replaceState(history.state, "", address);
  };
  // The mark must be there before Streamlit hears of the move. Chromium calls a window's listeners in
  // the order of their adding, and Streamlit's came first, so there an earlier event is needed.
  addEventListener("popstate", markAddress, true);
  window.navigation?.addEventListener("currententrychange", (event) => {
    if (event.navigationType === "traverse") markAddress();
  });
}
