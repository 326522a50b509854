// Where the pointer can reach an element, or why it cannot.
(q) => {
  const STARTING_MS = 4000; // How long after its load a page may still be wiring up its controls.
  const USES = ["click", "mousedown", "pointerdown", "input", "change", "keydown", "keyup", "submit"];

  q.hitAt = (x, y) => {
    let hit = document.elementFromPoint(x, y);
    for (let inner; hit && (inner = q.shadowOf(hit)?.elementFromPoint(x, y)) && inner !== hit;) hit = inner;
    return hit;
  };
  q.reaches = (hit, element) =>
    Boolean(hit) &&
    (q.holds(element, hit) ||
      [...(element.labels ?? [])].some((label) => q.holds(label, hit)) ||
      hit === element.closest("a, button, label, [role=button]") ||
      hit === element.getRootNode().host); // Text in a slot is hit as its host.

  q.spoken = (element) => {
    const marks = ["id", "class", "role"].filter((name) => element.getAttribute(name)).slice(0, 2);
    const tag = [element.localName, ...marks.map((name) => `${name}="${element.getAttribute(name)}"`)].join(
      " ",
    );
    const text = q.nameOf(element) || q.squeeze(q.textOf(element));
    return `<${tag}>${text && ` "${text}"`}`;
  };
  // Tells one match from the next.
  q.told = (id) => {
    const element = q.elementOf(id);
    if (!element) return "one that has gone since";
    const label = (q.nameOf(element) || q.squeeze(q.textOf(element))).slice(0, 40);
    const row = q.rowOf(element)?.headline;
    return (
      (label ? `"${label}"` : q.spoken(element)) +
      (row && !row.startsWith(label || "\n") ? ` beside "${row}"` : "")
    );
  };
  const coverOf = (hit, element) => {
    const isLayer = (node) =>
      /fixed|absolute|sticky/.test(getComputedStyle(node).position) && !q.holds(node, element);
    return { problem: `it is covered by ${q.spoken(q.closest(hit, isLayer) ?? hit)}`, isCovered: true };
  };

  // A server-rendered control looks ready before its script has arrived, and would swallow the action.
  const isDormant = (element) => {
    const loaded = performance.getEntriesByType("navigation")[0]?.responseEnd ?? 0;
    if (q.now() - loaded > STARTING_MS || !q.isStillStarting()) return false;
    const worksWithoutScript = element.closest("a[href], summary, form[action], form[method]");
    const isHeard = (node) => q.listensFor(node, USES);
    return !(worksWithoutScript || q.closest(element, isHeard) || isHeard(document));
  };

  // A checkbox is often drawn by its label, with the input itself out of sight.
  const surfaceOf = (element) => {
    const { width, height, right } = element.getBoundingClientRect();
    const isTucked = !q.isVisible(element) || width <= 1 || height <= 1 || right < 0;
    return (isTucked && [...(element.labels ?? [])].find(q.isVisible)) || element;
  };
  const pointsOn = (surface, at) => {
    const box = surface.getBoundingClientRect();
    if (at) return [[box.x + at[0], box.y + at[1]]];
    const { clientWidth, clientHeight } = document.scrollingElement ?? document.documentElement;
    return q.rectsOf(surface).flatMap(({ left, top, right, bottom }) => {
      const [x1, x2, y1, y2] = [
        Math.max(left, 0),
        Math.min(right, clientWidth),
        Math.max(top, 0),
        Math.min(bottom, clientHeight),
      ];
      return x1 < x2 && y1 < y2 ? [[(x1 + x2) / 2, (y1 + y2) / 2]] : [];
    });
  };

  // `again` is the target, where a redrawn list may have put a new element in place of the one found.
  q.current = (id, again) => {
    const found = q.elementOf(id) ? [q.elementOf(id)] : again ? q.find(again) : [];
    return found.length === 1 ? found[0] : null;
  };
  q.hindrance = (element, needsEnabled) => {
    if (!element) return "it is no longer on the page";
    if (!q.isVisible(surfaceOf(element))) return "it is not visible";
    return needsEnabled && q.isDisabled(element) ? "it is disabled" : null;
  };

  q.aim = async (id, { again, at, presses, uses, centres, ignoresCover }) => {
    let reply = { problem: "it is outside the window, and cannot be scrolled to" };
    // Each alignment may get it out from under a sticky bar.
    for (const block of [centres ? "center" : null, "center", "end", "start"]) {
      if (block && q.current(id, again)) {
        const surface = surfaceOf(q.current(id, again));
        surface.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
        if (!matchMedia("(scripting: none)").matches) await q.nextFrame().then(q.nextFrame);
      }
      const element = q.current(id, again);
      if (q.hindrance(element, uses)) return { problem: q.hindrance(element, uses) };
      if (uses && isDormant(element)) return { isDormant: true };
      for (const [x, y] of pointsOn(surfaceOf(element), at)) {
        const hit = q.hitAt(x, y);
        if (
          q.reaches(hit, element) ||
          (ignoresCover && (block || document.elementsFromPoint(x, y).includes(element)))
        ) {
          if (presses) q.guard(element, again);
          return { point: [x, y] };
        }
        if (hit) reply = coverOf(hit, element);
      }
    }
    return reply;
  };

  // The keyboard reaches a field under a tooltip or a floating label, but not one behind a modal layer.
  q.reach = (id, again) => {
    const element = q.current(id, again);
    if (q.hindrance(element, true)) return { problem: q.hindrance(element, true) };
    if (isDormant(element)) return { isDormant: true };
    const isBarred = () => {
      const hit = q.hitAt(...(pointsOn(surfaceOf(element))[0] ?? [-1, -1]));
      const layer =
        hit &&
        q.closest(hit, (node) => getComputedStyle(node).position === "fixed" || node.matches(":modal"));
      return !hit || (layer && !q.holds(layer, element)) ? (hit ?? true) : null;
    };
    if (isBarred())
      surfaceOf(element).scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    return isBarred() instanceof Element
      ? coverOf(isBarred(), element)
      : { id: q.idOf(element) };
  };

  // From a point in a frame's document to the same point in this one.
  q.throughFrame = (id, [innerX, innerY], mustReach) => {
    const frame = q.elementOf(id);
    if (!frame) return { problem: "its frame is gone" };
    const box = frame.getBoundingClientRect();
    const style = getComputedStyle(frame);
    const scale = frame.offsetWidth ? box.width / frame.offsetWidth : 1;
    const x = box.x + (frame.clientLeft + parseFloat(style.paddingLeft) + innerX) * scale;
    const y = box.y + (frame.clientTop + parseFloat(style.paddingTop) + innerY) * scale;
    const hit = mustReach ? q.hitAt(x, y) : frame;
    if (hit === frame) return { point: [x, y], isVisible: q.isVisible(frame) };
    return hit ? coverOf(hit, frame) : { problem: "it is outside the window" };
  };
};
