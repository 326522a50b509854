// What a page costs.
(() => {
  const { walk, native, elementsIn } = __qaloop;
  const DRAWING = [
    [CanvasRenderingContext2D, "clearRect fillRect drawImage putImageData"],
    [window.WebGLRenderingContext, "clear drawArrays drawElements"],
    [window.WebGL2RenderingContext, "clear drawArrays drawElements"],
  ];
  const pause = (ms) => new Promise((done) => native.setTimeout(done, ms));

  // The frames in which the page asked to draw, drew, or changed. Their count and that of all frames.
  walk.idleFrames = async (ms) => {
    let [busy, all, isBusy] = [0, 0, false];
    const note = () => (isBusy = true);
    const hooks = [
      [window, "requestAnimationFrame"],
      ...DRAWING.flatMap(([kind, names]) => (kind ? names.split(" ").map((name) => [kind.prototype, name]) : [])),
    ];
    const originals = hooks.map(([owner, name]) => {
      const original = owner[name];
      owner[name] = function (...given) {
        note();
        return original.apply(this, given);
      };
      return original;
    });
    const observer = new MutationObserver(note);
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    const isAnimated = () =>
      document
        .getAnimations()
        .some(
          ({ playState, effect }) =>
            playState === "running" &&
            !/step/.test(JSON.stringify([effect.getTiming(), effect.getKeyframes()])) &&
            __qaloop.isVisible(effect.target),
        );
    const start = performance.now();
    while (performance.now() - start < ms) {
      await Promise.race([new Promise((done) => native.requestAnimationFrame(done)), pause(ms)]);
      all += 1;
      if (isBusy || isAnimated()) busy += 1;
      isBusy = false;
    }
    observer.disconnect();
    hooks.forEach(([owner, name], index) => (owner[name] = originals[index]));
    return { busy, all, seconds: (performance.now() - start) / 1000 };
  };

  // The heap holds array buffers too; pictures and canvases take four bytes a pixel outside it.
  walk.memoryBytes = () => {
    const pictures = new Map(
      elementsIn(document)
        .filter((each) => each.matches("img, canvas"))
        .map((each) => [each.currentSrc ?? each, each]),
    );
    const pixels = [...pictures.values()].reduce(
      (sum, each) => sum + (each.naturalWidth ?? each.width) * (each.naturalHeight ?? each.height),
      0,
    );
    return 4 * pixels + (window === top ? performance.memory.usedJSHeapSize : 0);
  };

  // The longest that one of the page's own scripts has held up a frame since the first input.
  walk.longestFreeze = () => {
    const [first] = performance.getEntriesByType("first-input");
    const scripts = performance.getEntriesByType("long-animation-frame").flatMap((frame) => frame.scripts);
    const own = scripts.filter(
      (script) =>
        first && script.startTime >= first.startTime && (script.sourceURL || script.invokerType === "event-listener"),
    );
    const worst = own.reduce((a, b) => (b.duration - b.pauseDuration > a.duration - a.pauseDuration ? b : a), own[0]);
    return worst
      ? { ms: worst.duration - worst.pauseDuration, by: worst.sourceFunctionName || worst.invoker }
      : { ms: 0, by: "" };
  };

  walk.oversizeTexture = () => __qaloop.oversizeTexture;
})();
