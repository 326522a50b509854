// Tells each state that a target's matches pass through, for an expectation that something never happens.
(q) => {
  const SAMPLE_MS = 5;
  const FRAME_MS = 17; // A state that is gone sooner, and was in no frame, was never on screen.
  const tell = console.debug.bind(console); // Reaches Python even if the page is left.
  let watch = null;

  q.watch = (target, prefix) => {
    const own = (watch = {});
    let told, state, since;
    const show = () => state !== told && tell(prefix + (told = state));
    own.sample = (isDrawn) => {
      const matches = q.find(target).map((element) => ({ ...q.describe(element), bounds: undefined }));
      const fresh = JSON.stringify(matches);
      if (q.now() - since >= FRAME_MS) show();
      if (fresh !== state) [state, since] = [fresh, q.now()];
      if (isDrawn) show();
    };
    const everyFrame = () => watch === own && (own.sample(true), q.native.requestAnimationFrame(everyFrame));
    const between = () => watch === own && (own.sample(false), q.native.setTimeout(between, SAMPLE_MS));
    everyFrame();
    between();
  };
  q.stopWatching = () => {
    watch?.sample(true);
    watch = null;
  };
};
