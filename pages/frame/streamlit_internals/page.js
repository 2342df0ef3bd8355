// What the frame does to Streamlit's own elements, where Streamlit has no setting for it.
if (!window.gainlyFrame) {
  window.gainlyFrame = true;
  const NARROW_PIXELS = 900; // Below this, the panels follow one another. See panels.css.
  const PHONE_PIXELS = 768; // Below this, the sidebar covers the page.
  const WINDOW_MARGIN = 16;
  const selector = (name) => `[data-testid="${name}"]`;
  const find = (name) => document.querySelector(selector(name));

  // Keep what was last touched where it is on screen, however the tree or the messages above it grow.
  let touched = null; // its element, and the top of that on screen
  const topOf = (element) => element.getBoundingClientRect().top;
  const holdInPlace = new ResizeObserver(() => {
    if (!touched?.element.isConnected) return;
    find("stMain").scrollBy({ top: topOf(touched.element) - touched.top, behavior: "instant" });
  });
  addEventListener(
    "pointerdown",
    (event) => {
      const element = event.target.closest?.(`${selector("stMain")} ${selector("stElementContainer")}`);
      if (!element) return; // A choice in a menu belongs to the control that was touched before.
      touched = innerWidth < NARROW_PIXELS ? { element, top: topOf(element) } : null;
      holdInPlace.observe(find("stMainBlockContainer"));
    },
    true,
  );
  addEventListener(
    "scroll",
    () => {
      if (touched) touched.top = topOf(touched.element);
    },
    true,
  );

  // On a phone, choosing a page closes the sidebar.
  addEventListener("click", (event) => {
    if (innerWidth >= PHONE_PIXELS || !event.target.closest?.(selector("stSidebarNavLink"))) return;
    touched = null;
    const button = find("stSidebarCollapseButton")?.querySelector('button[aria-expanded="true"]');
    button?.click();
  });

  // Widen an open menu until its options are whole. If the window is too narrow for that, they wrap.
  const fitMenu = (menu) => {
    const texts = [...menu.querySelectorAll('[role="option"] > div')];
    const lacking = Math.max(0, ...texts.map((text) => text.scrollWidth - text.clientWidth));
    if (!lacking) return;
    const wanted = menu.offsetWidth + lacking + WINDOW_MARGIN;
    const most = innerWidth - 2 * WINDOW_MARGIN;
    menu.style.minWidth = `${Math.min(wanted, most)}px`;
    menu.toggleAttribute("data-wraps", wanted > most);
  };
  let pendingFit;
  const fitOpenMenu = () => {
    cancelAnimationFrame(pendingFit);
    pendingFit = requestAnimationFrame(() => {
      const menu = find("stSelectboxVirtualDropdown");
      if (menu) fitMenu(menu);
    });
  };
  // Menus are children of the body, and draw only the options that are in sight.
  const optionsWatcher = new MutationObserver(fitOpenMenu);
  new MutationObserver(() => {
    const menu = find("stSelectboxVirtualDropdown");
    if (!menu) return;
    optionsWatcher.observe(menu, { childList: true, subtree: true });
    fitOpenMenu();
  }).observe(document.body, { childList: true });
}
