// Some things lift only once they have been held, and others only if they are not held for long.
(q) => {
  const BRIEF_MS = 400; // A longer timer may be that of a long press, which opens a menu.
  const LONG_MS = 1500;
  let press = null;
  const observer = new MutationObserver(() => press && (press.hasShown = true));
  q.listen(window, ["dragstart"], () => press && (press.hasShown = true));
  // Letting go to press again must not count as a click.
  q.listen(
    window,
    ["click"],
    (event) => {
      if (!press?.isRetaken) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    },
    { capture: true },
  );

  q.beginDrag = () => void (press = { at: q.now() });
  q.holdBriefly = async () => {
    await q.afterTimers(press.at, BRIEF_MS);
    press.hasLongTimer = q.timersSince(press.at).some((delay) => delay <= LONG_MS);
    observer.observe(document, { subtree: true, childList: true, attributes: true });
  };
  // After the first small move.
  q.needsLongHold = async () => {
    await q.nextFrame();
    observer.disconnect();
    return (press.isRetaken = press.hasLongTimer && !press.hasShown);
  };
  q.holdLong = () => q.afterTimers(press.at, LONG_MS);
  q.endDrag = () => void (press = null);
};
