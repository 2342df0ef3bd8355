// Press the hidden download button that came with this script, as soon as it has been drawn.
(function press(triesLeft) {
  const button = document.querySelector('.st-key-pending-download [data-stale="false"] button');
  if (button) button.click();
  else if (triesLeft) setTimeout(press, 50, triesLeft - 1);
})(200);
