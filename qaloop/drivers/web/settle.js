// Knows when the page has finished what an action began: short timers, DOM changes, finite animations.
(() => {
  const SHORT_TIMER_MS = 600; // Covers debounces; longer ones are toasts and polls.
  const LONGEST_CHAIN = 3; // A timer that keeps setting timers is a clock.
  const LONGEST_ANIMATION_MS = 1500;
  const BUSY_FRAMES = 20; // A DOM that changes in every frame is an animation, and will not stop.

  const { setTimeout, clearTimeout, requestAnimationFrame } = window;
  const timers = new Set();
  let chain = 0;
  let changed = false;

  window.setTimeout = function (callback, delay, ...rest) {
    if (typeof callback !== "function") return setTimeout(callback, delay, ...rest);
    const depth = chain + 1;
    const id = setTimeout(() => {
      timers.delete(id);
      chain = depth;
      try {
        callback.apply(window, rest);
      } finally {
        chain = 0;
      }
    }, delay);
    if (!(delay > SHORT_TIMER_MS) && depth <= LONGEST_CHAIN) timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clearTimeout(id);
  };

  const observer = new MutationObserver(() => (changed = true));
  const isAnimating = () =>
    document.getAnimations().some(
      (each) => each.playState === "running" && each.effect?.getComputedTiming().endTime <= LONGEST_ANIMATION_MS,
    );
  // A window in the background gets no frames.
  const nextFrame = () => new Promise((done) => [requestAnimationFrame(done), setTimeout(done, 100)]);

  __qaloop.settle = async (limitMs) => {
    const end = performance.now() + limitMs;
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    let busyFrames = 0;
    do {
      changed = false;
      await nextFrame();
      busyFrames = changed ? busyFrames + 1 : 0;
    } while (
      performance.now() < end &&
      ((changed && busyFrames < BUSY_FRAMES) || timers.size || isAnimating() || document.readyState !== "complete")
    );
    observer.disconnect();
  };
})();
