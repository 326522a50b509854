// Notes everything that a page does in answer to one gesture, seen or not.
(() => {
  const { walk, elementsIn, shadowOf } = __qaloop;
  const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };
  const EVENTS = [
    "toggle",
    "play",
    "pause",
    "volumechange",
    "copy",
    "cut",
    "reset",
    "invalid",
    "change",
    "fullscreenchange",
  ];
  const CALLS = [
    [window, "print open postMessage close scrollTo scrollBy scroll"],
    [Document.prototype, "execCommand"],
    [Element.prototype, "animate requestFullscreen scrollIntoView scrollTo scrollBy"],
    [HTMLElement.prototype, "focus"],
    [HTMLInputElement.prototype, "select showPicker"],
    [HTMLMediaElement.prototype, "play pause"],
    [History.prototype, "back forward go pushState replaceState"],
    [Storage.prototype, "setItem removeItem clear"],
    [IDBDatabase.prototype, "transaction"],
    [WebSocket.prototype, "send"],
    [Worker.prototype, "postMessage"],
    [window, "fetch"],
    [XMLHttpRequest.prototype, "send"],
    [Navigator.prototype, "share sendBeacon"],
    [window.Clipboard?.prototype, "write writeText read readText"],
    [window.MediaDevices?.prototype, "getUserMedia getDisplayMedia"],
    [Geolocation.prototype, "getCurrentPosition watchPosition"],
    [window.Notification, "requestPermission"],
    [AudioScheduledSourceNode.prototype, "start"],
    [window.SpeechSynthesis?.prototype, "speak"],
    [CanvasRenderingContext2D.prototype, "clearRect fillRect stroke fill drawImage putImageData"],
  ];
  let watch = null;

  const valuesNow = () =>
    JSON.stringify(
      [...document.querySelectorAll("input, textarea, select")].map((each) => [each.value, each.checked]),
    );

  // The watch begins with the gesture itself, so that aiming at a control is not taken for its effect.
  walk.watchEffects = (trigger) => {
    walk.hadEffect();
    const ending = new AbortController();
    const own = (watch = { ending, hasEffect: false, values: null });
    const note = () => (own.hasEffect = true);
    const listen = (type, listener) => addEventListener(type, listener, { capture: true, signal: ending.signal });
    listen(trigger, () => {
      if (own.values !== null) return;
      own.values = valuesNow();
      const observer = new MutationObserver(note);
      for (const root of [document, ...elementsIn(document).map(shadowOf).filter(Boolean)])
        observer.observe(root, EVERYTHING);
      ending.signal.addEventListener("abort", () => observer.disconnect());
      for (const type of EVENTS) listen(type, (event) => (type !== "change" || trigger !== "keydown") && note());
      for (const [owner, names] of CALLS) {
        for (const name of names.split(" ").filter((each) => owner?.[each])) {
          const original = owner[name];
          owner[name] = function (...given) {
            note();
            return original.apply(this, given);
          };
          ending.signal.addEventListener("abort", () => (owner[name] = original));
        }
      }
    });
    return true;
  };
  // True too for a document that nobody watched: it has replaced the one that was.
  walk.hadEffect = () => {
    const [ended] = [watch, (watch = null)];
    ended?.ending.abort();
    return !ended || ended.hasEffect || (ended.values !== null && ended.values !== valuesNow());
  };
})();
