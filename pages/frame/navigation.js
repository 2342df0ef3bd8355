// Give the browser's history one entry for each page and state, and tell address.py when it is walked.
if (!window.gainlyNavigation) {
  window.gainlyNavigation = true;
  const push = history.pushState.bind(history);
  // A page opens without parameters, and gets them a moment later. Back would stop at the bare address.
  history.pushState = (state, title, address) => {
    const isBare = !location.search && new URL(address, location).pathname === location.pathname;
    isBare ? history.replaceState(state, title, address) : push(state, title, address);
  };
  // Streamlit hears of the move before this does, so it is told once more, with the mark.
  const mark = (event) => {
    if (!event.isTrusted) return;
    const address = new URL(location);
    address.searchParams.set("back", Date.now());
    history.replaceState(history.state, "", address);
    dispatchEvent(new PopStateEvent("popstate", { state: history.state }));
  };
  addEventListener("popstate", mark, true);
}
