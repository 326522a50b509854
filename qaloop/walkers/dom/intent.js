// The signs that something is hidden, shortened or layered on purpose.
(() => {
  const { widthOf, heightOf, shareOf, isFilled, everyElement } = __qaloop.walk;
  const POPUPS =
    "dialog, [popover], [aria-modal], [role=dialog], [role=alertdialog], [role=menu], [role=listbox], " +
    "[role=tooltip], [role=alert], [role=status], [aria-live]";
  const anyOf = (...patterns) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");
  const POPUP_NAMES = anyOf(
    /modal|dialog|pop-?(up|over)|drop-?down|sub-?menu|tooltip|toast|snack|drawer|off-?canvas|overlay|backdrop/,
    /scrim|lightbox|flyout|picker|suggest|autocomplete|cookie|consent|loading|spinner/,
    /(^|[\s_-])(open|opened|expanded|show)(\s|$)/,
  );
  const DISMISSES = anyOf(
    /^\s*(close|dismiss|hide|accept|agree|allow|reject|decline|got it|i understand|ok(ay)?\b)/,
    /^\s*[×✕✖x]\s*$/,
  );
  const SLIDING = /carousel|slider|slideshow|swiper|slick|marquee|ticker|(^|\s)(ace_|cm-|CodeMirror|monaco-|leaflet-)/i;
  const PAGES = /prev|next|scroll|arrow|chevron|^\s*[<>‹›«»←→❮❯]\s*$/i;
  const UNFOLDS = /\b(more|expand|(show|see|view|read) (all|full)|continue reading)\b/i;
  const RAISED = 10; // A z-index below this orders neighbours; from here on it lifts a layer over the page.

  // `part` and its ancestors, up to but without `outer`.
  const lineage = (part, outer = null) => {
    const parts = [];
    for (let each = part; each && each !== outer; each = each.parent) parts.push(each);
    return parts;
  };
  const commonAncestor = (a, b) => {
    const ancestors = new Set(lineage(a));
    return lineage(b).find((part) => ancestors.has(part));
  };
  // The box that fits between the sides of `limit` while what it holds, down to `part`, does not.
  const misfitOf = (part, limit) => {
    const outermost = lineage(part).findLast(({ box }) => box.left < limit.left - 0.5 || box.right > limit.right + 0.5);
    const holder = outermost?.parent;
    return holder?.parent?.parent ? holder : (outermost ?? part);
  };
  const attributes = (element, ...names) => names.map((name) => element.getAttribute(name) ?? "").join(" ");
  const namesOf = ({ element }) => attributes(element, "class", "id", "aria-roledescription");
  const hasButton = ({ element }, pattern) =>
    [...element.querySelectorAll("button, a, label, [role=button]")].some((button) =>
      [button.textContent, ...["aria-label", "title", "class"].map((name) => attributes(button, name))].some(
        (text) => text.length < 60 && pattern.test(text),
      ),
    );

  const isOutOfFlow = ({ position }) => position === "absolute" || position === "fixed";
  const isMoved = ({ style }) =>
    !["none", "matrix(1, 0, 0, 1, 0, 0)"].includes(style.transform) || style.translate !== "none";
  const isTurned = ({ style }) =>
    style.rotate !== "none" || (style.transform !== "none" && Math.abs(new DOMMatrix(style.transform).b) > 0.01);
  const isPulled = ({ style, position }) =>
    style.margin.includes("-") || (position === "relative" && /[1-9]/.test(style.inset));
  // The author set it somewhere other than where the flow would put it.
  const isPlaced = (part) => (part.isPlaced ??= isOutOfFlow(part) || isMoved(part) || isPulled(part));
  const isAnimated = ({ element }) => element.getAnimations().some((each) => each.playState === "running");
  const isDecoration = ({ element }) => Boolean(element.closest("[aria-hidden=true], [inert]"));

  // A control says that it has opened this, or the pointer or focus is on what it belongs to.
  const isOpenedByAControl = (part, scene) => {
    scene.openers ??= everyElement("[aria-expanded=true], details[open] > summary", scene.memory);
    const owner = part.parent.element;
    const opens = (opener) =>
      attributes(opener, "aria-controls", "aria-owns").split(" ").includes(part.element.id || null) ||
      (opener.parentElement === owner && !part.element.contains(opener));
    const isLocal = part.position === "absolute" && part.holder === part.parent && owner !== document.body;
    const hangsOut = isLocal && shareOf(part.box, part.parent.box) < 0.5;
    return scene.openers.some(opens) || (hangsOut && owner.matches(":hover, :focus-within"));
  };
  // Something that comes and goes over the page: a dialog, menu, drawer, tooltip or toast.
  const isPopup = (part, scene) =>
    (part.isPopup ??=
      isOutOfFlow(part) &&
      Boolean(part.parent) &&
      (part.element.matches(POPUPS) ||
        Boolean(part.element.querySelector(":scope > :is([role=dialog], [role=menu], [role=listbox], [role=tooltip])")) ||
        POPUP_NAMES.test(namesOf(part)) ||
        isOpenedByAControl(part, scene) ||
        (part.pieces < 30 && hasButton(part, DISMISSES))));
  // With no such sign, an author still means a panel to lie on top by lifting it or filling its holder with it.
  const isRaised = (part) =>
    isOutOfFlow(part) &&
    ((isFilled(part) && (part.style.zIndex >= RAISED || part.style.boxShadow !== "none" || part.pieces > 3)) ||
      (Boolean(part.holder) && shareOf(part.holder.box, part.box) > 0.9));
  const hasOpenPopup = (scene) =>
    (scene.hasOpenPopup ??= [...scene.parts.values()].some(
      (part) => isOutOfFlow(part) && part.pieces && shareOf(part.box, scene.window) > 0.3 && isPopup(part, scene),
    ));

  const fadesOut = ({ element, style, children }) =>
    style.maskImage !== "none" ||
    ["::before", "::after"].some((pseudo) => /gradient/.test(getComputedStyle(element, pseudo).backgroundImage)) ||
    children.some((child) => isOutOfFlow(child) && /gradient/.test(child.style.backgroundImage));
  const isTruncated = ({ style }, axis) =>
    style.webkitLineClamp !== "none" || (axis === "x" && style.textOverflow !== "clip");
  const isCalledFolded = (clipper) => /collaps|clamp|truncat|excerpt|preview|teaser/i.test(namesOf(clipper));
  const isFolded = (clipper, axis) =>
    (clipper[`isFolded${axis}`] ??=
      fadesOut(clipper) ||
      (axis === "y" && clipper.parent.pieces - clipper.pieces < 10 && hasButton(clipper.parent, UNFOLDS)));

  const isSlideIn = (clipper) => (part) =>
    Math.abs(widthOf(part.box) - widthOf(clipper.box)) < 2 &&
    part.parent.children.some((other) => Math.abs(Math.abs(other.box.left - part.box.left) - widthOf(part.box)) < 40);
  const hasPager = (clipper) =>
    (clipper.hasPager ??=
      heightOf(clipper.box) < 600 &&
      !clipper.element.querySelector("table, input, select") &&
      clipper.parent.pieces - clipper.pieces < 10 &&
      hasButton(clipper.parent, PAGES));
  const isDriven = (part) =>
    isAnimated(part) || (isMoved(part) && (part.element.style.transform || parseFloat(part.style.transitionDuration)));
  // A track of slides or tabs, or a script's own scrolling, behind a box that shows some at a time.
  const slidesWithin = (part, clipper, axis) => {
    const inner = lineage(part, clipper);
    if (lineage(part, clipper.parent?.parent).some((each) => SLIDING.test(namesOf(each)))) return true;
    if (inner.some(isDriven)) return true;
    return axis === "x" && Boolean(clipper.parent) && (inner.some(isSlideIn(clipper)) || hasPager(clipper));
  };

  Object.assign(__qaloop.walk, {
    lineage, commonAncestor, misfitOf, namesOf, isOutOfFlow, isMoved, isTurned, isPulled, isPlaced, isAnimated,
    isDecoration, isPopup, isRaised, hasOpenPopup, isTruncated, isCalledFolded, isFolded, isDriven, slidesWithin,
  });
})();
