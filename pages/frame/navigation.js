// Give the browser's history one entry for each page and state, and tell address.py when it is walked.
if (!window.gainlyNavigation) {
  window.gainlyNavigation = true;
  const push = history.pushState.bind(history);
  const isMarked = () => new URLSearchParams(location.search).has("back");
  let walkedTo = null;

  // A page opens without parameters and gets them a moment later, and a mark is soon taken off again.
  // Neither is a new entry, or Back would stop there.
  history.pushState = (state, title, address) => {
    const wanted = new URL(address, location);
    const isUnsettled = wanted.pathname === location.pathname && (!location.search || isMarked());
    if (isUnsettled || wanted.href === walkedTo) return history.replaceState(state, title, address);
    walkedTo = null;
    push(state, title, address);
  };

  const mark = () => {
    if (isMarked()) return;
    const address = new URL((walkedTo = location.href));
    address.searchParams.set("back", Date.now());
    history.replaceState(history.state, "", address);
  };
  // The mark must be there before Streamlit hears of the move. Chromium calls a window's listeners in
  // the order of their adding, and Streamlit's came first, so there an earlier event is needed.
  addEventListener("popstate", mark, true);
  window.navigation?.addEventListener("currententrychange", (event) => {
    if (event.navigationType === "traverse") mark();
  });
}
