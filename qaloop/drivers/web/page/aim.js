// Where the pointer can reach an element, or why it cannot.
(q) => {
  const STARTING_MS = 4000; // How long after its load a page may still be wiring up its controls.
  const USES = ["click", "mousedown", "pointerdown", "input", "change", "keydown", "keyup", "submit"];
  const FIELDS = ":is(input, textarea, select, [role=combobox]):not([type=hidden], [aria-hidden=true])";
  const CONTROLS = "a[href], button, input, select, textarea, summary, [role=button], [role=link]";
  const WIDGET_DEPTH = 4; // How far above its input a component's own box may be.

  q.hitAt = (x, y) => {
    let hit = document.elementFromPoint(x, y);
    for (let inner; hit && (inner = q.shadowOf(hit)?.elementFromPoint(x, y)) && inner !== hit;) hit = inner;
    return hit;
  };
  const isToggle = (element) => /^(checkbox|radio|switch)$/.test(q.roleOf(element));
  q.isStandIn = (element) => {
    const { width, height } = element.getBoundingClientRect();
    return getComputedStyle(element).opacity === "0" || width <= 2 || height <= 2;
  };
  // A component library draws a select, an editor or a checkbox around an input that is out of sight or covered.
  const widgetOf = (element) => {
    const isDrawn = element.editContext || element.matches("input, textarea");
    if (!isDrawn || !(q.isStandIn(element) || q.roleOf(element) === "combobox")) return null;
    let widget = null;
    for (let node = element, depth = 0; depth < WIDGET_DEPTH && (node = q.parentOf(node)); depth++) {
      const isShared = [...node.querySelectorAll(FIELDS)].some((each) => each !== element);
      if (isShared || node.matches("body, form, main, dialog")) break;
      widget = node;
      const box = node.getBoundingClientRect();
      if (box.width > 40 && box.height > 8 && node.children.length > 1) break;
    }
    return widget;
  };
  const isInWidget = (hit, element) => {
    const widget = widgetOf(element);
    const isApart = (node) =>
      node === widget || node.matches(CONTROLS) || getComputedStyle(node).position === "fixed";
    return Boolean(widget) && q.closest(hit, isApart) === widget;
  };
  // A link in a checkbox's label takes the click for itself.
  const isTakenByAnother = (hit, element) => {
    const control = isToggle(element) && q.closest(hit, (node) => node.matches(CONTROLS));
    return (
      Boolean(control) &&
      !q.holds(control, element) &&
      !(control.matches("input") && q.holds(element, control))
    );
  };
  q.reaches = (hit, element) =>
    Boolean(hit) &&
    !isTakenByAnother(hit, element) &&
    (q.holds(element, hit) ||
      (q.roleOf(element) === "combobox" && isInWidget(hit, element)) ||
      (isToggle(element) && !element.labels?.length && isInWidget(hit, element)) ||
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
  const isDormant = (element, uses = USES) => {
    const loaded = performance.getEntriesByType("navigation")[0]?.responseEnd ?? 0;
    if (q.now() - loaded > STARTING_MS || !q.isStillStarting()) return false;
    // What is typed into a form that works without script is still lost if a script then redraws it.
    const worksWithoutScript =
      uses === USES && element.closest("a[href], summary, form[action], form[method]");
    const isHeard = (node) => q.listensFor(node, uses);
    return !(worksWithoutScript || q.closest(element, isHeard) || isHeard(document));
  };

  // A checkbox is often drawn by its label, with the input itself out of sight.
  const surfaceOf = (element) => {
    const { width, height, right } = element.getBoundingClientRect();
    const isTucked = !q.isVisible(element) || width <= 1 || height <= 1 || right < 0;
    if (!isTucked) return element;
    const [label, widget] = [[...(element.labels ?? [])].find(q.isVisible), widgetOf(element)];
    const drawn =
      widget && element.checkVisibility({ visibilityProperty: true }) && q.isVisible(widget) && widget;
    return (q.roleOf(element) === "combobox" ? drawn || label : label || drawn) || element;
  };
  // For a checkbox: along each line of each label too, since the middle may be a link, or covered.
  const placesOn = (element, at) => {
    const points = pointsOn(surfaceOf(element), at);
    if (at || !isToggle(element)) return points;
    const lines = [element, ...(element.labels ?? [])].filter(q.isVisible).flatMap(q.rectsOf);
    const along = ({ left, top, width, height }) =>
      [Math.min(8, width / 2), ...[0.15, 0.3, 0.5, 0.7, 0.85, 0.97].map((share) => share * width)].flatMap(
        (x) => [Math.min(8, height / 2), height / 2].map((y) => [left + x, top + y]),
      );
    return [...points, ...lines.flatMap(along)];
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
    if (needsEnabled && q.closest(element, (node) => node.inert) && !q.usability().isUsable(element))
      return "it is inert";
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
      for (const [x, y] of placesOn(element, at)) {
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
  q.reach = (id, again, uses) => {
    const element = q.current(id, again);
    if (q.hindrance(element, true)) return { problem: q.hindrance(element, true) };
    if (isDormant(element, uses)) return { isDormant: true };
    const isBarred = () => {
      const hit = q.hitAt(...(pointsOn(surfaceOf(element))[0] ?? [-1, -1]));
      const layer =
        hit &&
        q.closest(hit, (node) => getComputedStyle(node).position === "fixed" || node.matches(":modal"));
      return !hit || (layer && !q.holds(layer, element)) ? (hit ?? true) : null;
    };
    if (isBarred())
      surfaceOf(element).scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    if (!(isBarred() instanceof Element) && !q.usability().isUsable(element))
      return { problem: "it is behind a dialog", isCovered: true };
    return isBarred() instanceof Element ? coverOf(isBarred(), element) : { id: q.idOf(element) };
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
