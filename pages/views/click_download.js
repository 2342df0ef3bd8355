// Press the hidden download button that came with this script, as soon as it has been drawn.
// Look for it every 50 ms, and give up after 200 tries, which is ten seconds.
(function press(triesLeft) {
  const button = document.querySelector('.st-key-pending-download [data-stale="false"] button');
  if (button) button.click();
  else if (triesLeft) setTimeout(press, 50, triesLeft - 1);
})(200);
