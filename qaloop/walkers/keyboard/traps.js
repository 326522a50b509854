// Finds the stops at which a script meddles with the focus, and watches whether real keys get past them.
(() => {
  const { walk, elementOf, closest, focused } = __qaloop;
  const ECHO_MS = 60; // A script that takes the focus back does so within a timer or two.
  const LAYERS = "dialog, [aria-modal=true], [role=dialog], [role=alertdialog]";
  const KEYS = /\b(ctrl|control|alt|shift)\s*[+-]\s*(\w+)\b/gi;
  let ends = [];
  let hasLeft = false;

  const swallowsTab = (element) =>
    !element.dispatchEvent(
      new KeyboardEvent("keydown", {
        key: "Tab",
        code: "Tab",
        keyCode: 9,
        which: 9,
        bubbles: true,
        cancelable: true,
        composed: true,
      }),
    );
  const coversThePage = (element) => {
    const { width, height } = element.getBoundingClientRect();
    return getComputedStyle(element).position === "fixed" && width * height > 0.8 * innerWidth * innerHeight;
  };
  // A modal keeps the focus on purpose, with or without the role.
  const isInModal = (element) =>
    closest(
      element,
      (each) =>
        each.matches(LAYERS) ||
        /modal|dialog|lightbox/i.test(each === document.body ? "" : `${each.id} ${each.className}`) ||
        (coversThePage(each) && walk.stopsOf().some((stop) => !each.contains(stop))),
    );

  walk.meddlingStops = async (only) => {
    const stops = walk.stopsOf(only);
    const meddling = new Set();
    for (const stop of stops) {
      if (!walk.giveFocus(stop)) meddling.add(focused());
      else if (swallowsTab(stop)) meddling.add(stop);
    }
    focused()?.blur();
    const listening = new AbortController();
    addEventListener("focusin", () => meddling.add(focused()), { capture: true, signal: listening.signal });
    meddling.add(focused());
    await new Promise((done) => __qaloop.native.setTimeout(done, ECHO_MS));
    listening.abort();
    const suspects = stops.filter((stop) => (only || meddling.has(stop)) && !isInModal(stop));
    const places = new Map();
    const told = suspects.map((element) =>
      walk.suspectOf({ element, kind: "trap", template: walk.templateOf(element) }, places),
    );
    return { examined: stops.length, suspects: told };
  };

  // A stop at each end of the page stands for the browser's own controls, from which no page can take the focus.
  walk.enterTrap = (id) => {
    if (!elementOf(id)) return null;
    walk.leaveTrap();
    ends = [walk.newStop(1), walk.newStop()];
    document.body.prepend(ends[0]);
    document.body.append(ends[1]);
    for (const end of ends) end.addEventListener("focus", () => (hasLeft = true));
    return walk.giveFocus(elementOf(id));
  };
  walk.leaveTrap = () => {
    ends.splice(0).forEach((end) => end.remove());
    hasLeft = false;
  };
  walk.placeInTrap = () =>
    ends.length ? { at: hasLeft ? null : walk.focusedId(), isLink: focused()?.matches("a[href^='#']") } : null;
  walk.advisesADoublePress = () => /\besc(ape)?( key)? twice|double[- ]esc/i.test(document.body.innerText);
  walk.advisedKeys = () =>
    [...document.body.innerText.matchAll(KEYS)].map(([, held, key]) => {
      const modifier = { c: "Control", a: "Alt", s: "Shift" }[held[0].toLowerCase()];
      return `${modifier}+${key.length === 1 ? key.toLowerCase() : key[0].toUpperCase() + key.slice(1)}`;
    });
})();
