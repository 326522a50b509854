// Knows when the page has finished what an action began.
(q) => {
  const SHORT_TIMER_MS = 600; // Longer ones take a toast away, or poll.
  const DEBOUNCE_MS = 1000; // After typing.
  const SILENT_MS = 2000; // While the action has shown no effect at all.
  const MOTION_MS = 1500; // What moves for longer than this will not stop.
  const UNSEEN_FRAMES = 3; // How long work in slices is given to show something.
  const NO_FRAME_MS = 50; // A frame out of sight is not drawn.
  const TINT = /color$|shadow$|^(fill|stroke)$/; // A transition that moves and reveals nothing is not sat out.
  const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };

  const postTask = scheduler.postTask.bind(scheduler);
  const moved = new Set();
  const roots = new Set();
  let restless = new Set();
  let action = {};
  let isObserving = false;
  // Not readyState itself, which a late document.write sets back to "loading" for good.
  let isParsing = document.readyState === "loading";
  q.listen(window, ["readystatechange"], () => (isParsing = false));

  const note = (node) => {
    moved.add(node);
    action.hasEffect = true;
  };
  const observer = new MutationObserver((records) => records.forEach((record) => note(record.target)));
  const observe = () => {
    if (isObserving) return;
    isObserving = true;
    observer.observe(document, EVERYTHING);
    for (const each of roots) each.deref() ? observer.observe(each.deref(), EVERYTHING) : roots.delete(each);
  };
  q.onShadowRoot = (root) => {
    roots.add(new WeakRef(root));
    if (isObserving) observer.observe(root, EVERYTHING);
  };

  q.listen(window, ["pointermove", "pointerdown", "click", "keydown", "input", "wheel"], (event) => {
    q.noteInput();
    observe();
    action.hasTyped ||= event instanceof InputEvent;
  });
  q.listen(window, ["scroll"], (event) => isObserving && note(event.target));
  if (window.navigation) {
    q.listen(navigation, ["navigate"], (event) => {
      action.hasEffect = true;
      if (event.downloadRequest !== null) action.isDownloading = true;
      else if (!event.destination.sameDocument) action.isLeaving = true;
    });
  }

  // The browser never says that a shared worker's script has arrived.
  if (window.SharedWorker) {
    window.SharedWorker = new Proxy(SharedWorker, {
      construct(kind, given, subclass) {
        (action.sharedWorkers ??= []).push(URL.parse(given[0], document.baseURI)?.href);
        return Reflect.construct(kind, given, subclass);
      },
    });
  }

  // Resolves after the frame, so that its resize and intersection observers have run.
  q.nextFrame = () =>
    new Promise((done) => {
      q.native.requestAnimationFrame(() => postTask(done));
      q.native.setTimeout(
        () => (q.isOutOfSight() ? done() : q.native.setTimeout(done, 10 * NO_FRAME_MS)),
        NO_FRAME_MS,
      );
    });
  q.isOutOfSight = () => document.hidden || window !== top || isParsing;

  const awaitsTransition = (node) => q.listensFor(node, ["transitionend"]);
  const finiteAnimations = (scopes) =>
    [...scopes]
      .flatMap((scope) => scope.getAnimations())
      .filter((each) => {
        const { endTime, localTime } = each.effect?.getComputedTiming() ?? {};
        return (
          each.playState === "running" && typeof endTime === "number" && endTime - localTime <= MOTION_MS
        );
      });

  // `hurries` skips animations to their end, for a sweep that only wants the layout.
  q.settle = async (limitMs, hurries) => {
    if (matchMedia("(scripting: none)").matches) return {}; // A sandboxed frame fires no timers.
    const end = q.now() + limitMs;
    const scopes = new Set([document]);
    const stillRestless = new Set();
    const noteScopes = () =>
      moved.forEach((node) => node.getRootNode() instanceof ShadowRoot && scopes.add(node.getRootNode()));
    let lastWork = q.now();
    let unseenFrames = 0;
    observe();
    noteScopes();
    while (q.now() < end && !action.isLeaving) {
      const slices = q.slices;
      moved.clear();
      await q.nextFrame();
      noteScopes();
      for (const animation of finiteAnimations(scopes)) {
        const isTint = TINT.test(animation.transitionProperty ?? "");
        if ((hurries || isTint) && animation.playbackRate) animation.finish();
        if (!isTint || q.closest(animation.effect.target, awaitsTransition))
          moved.add(animation.effect.target);
      }
      for (const node of moved) if (restless.has(node) && stillRestless.add(node)) moved.delete(node);
      const echoMs = action.hasEffect ? (action.hasTyped ? DEBOUNCE_MS : SHORT_TIMER_MS) : SILENT_MS;
      if (q.isWorking(SHORT_TIMER_MS, echoMs) || isParsing) {
        lastWork = q.now();
        unseenFrames = 0;
      } else if (moved.size && q.now() - lastWork > MOTION_MS) {
        moved.forEach((node) => stillRestless.add(node));
        break;
      } else if (!moved.size && (slices === q.slices || ++unseenFrames >= UNSEEN_FRAMES)) break;
    }
    const outcome = action;
    action = {};
    restless = stillRestless;
    observer.disconnect();
    isObserving = false;
    moved.clear();
    q.forgetSites();
    return outcome;
  };
};
