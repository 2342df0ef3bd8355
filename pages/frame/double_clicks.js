// A double click acts once, even if its first click has put another button under the pointer.
// The buttons that people press several times in a row are left alone.
if (!window.gainlyDoubleClicks) {
  window.gainlyDoubleClicks = true;
  const repeatable = ".st-key-undo, .st-key-redo, .st-key-back, .st-key-next, .stNumberInput";
  const dropSecondClick = (event) => {
    const button = event.target.closest?.("button");
    const isRepeatedClick = event.detail > 1;
    if (isRepeatedClick && button && !button.closest(repeatable)) {
      event.stopImmediatePropagation();
      event.preventDefault();
    }
  };
  addEventListener("click", dropSecondClick, true);
}
