// Text and controls are whole: no edge that cannot be scrolled past cuts into them.
(() => {
  const { checks, SIDES, around, excessOf, shareOf, widthOf, heightOf, clipOf, clippersOf, inkOf } = __qaloop.walk;
  const { scrolls, windowScrolls, ownerOf, pieceOf, isExposed, confirmer, templateOf, lengthOf } = __qaloop.walk;
  const { lineage, isDecoration, isOutOfFlow, isTurned, isTruncated, isFolded, slidesWithin, isPopup } = __qaloop.walk;
  const { isBoxed, isPlaced, isCalledFolded, misfitOf, shared } = __qaloop.walk;
  const TALLEST_BAR = 100;
  const TOGGLES = "[aria-expanded], [aria-haspopup], label[for], [class*=toggle], [class*=burger], [class*=more]";
  const BUTTONS = "button, [role=button], [onclick], [tabindex], a:not([href]), a[href^='#'], a[href^=javascript]";
  const LEAST_CUT = { x: 5, y: 3 }; // Most of a letter's width; a third of its height.

  // What scrolls can be scrolled to its end, but never to before its start.
  const reachOf = (view, element, isRightToLeft, canScroll) => {
    const reach = { ...view };
    if (canScroll("x")) {
      const start = (isRightToLeft ? view.right : view.left) - element.scrollLeft;
      Object.assign(reach, isRightToLeft ? { left: -Infinity, right: start } : { left: start, right: Infinity });
    }
    return canScroll("y") ? { ...reach, top: view.top - element.scrollTop, bottom: Infinity } : reach;
  };
  const edgeOf = (part) => {
    if (!part.edge) {
      const canScroll = (axis) => scrolls(part, axis);
      const isReversed = part.style.flexDirection.endsWith("reverse");
      const reach = reachOf(clipOf(part), part.element, part.style.direction === "rtl", canScroll);
      part.edge = { part, view: clipOf(part), reach, canScroll, isReversed };
    }
    return part.edge;
  };
  const windowEdge = (scene, isFixed) => {
    const canScroll = (axis) => !isFixed && windowScrolls(scene, axis);
    const reach = reachOf(scene.window, scene.scroller, scene.isRightToLeft, canScroll);
    // What lies above or below the window is for the walker of things out of reach.
    const unbounded = { top: isFixed ? -Infinity : -scrollY, bottom: Infinity };
    const view = { ...scene.window, ...unbounded };
    return { part: scene.parts.get(document.documentElement), view, reach: { ...reach, ...unbounded }, canScroll };
  };

  const cutOf = (piece, axis, lastEdge, least = LEAST_CUT[axis]) => {
    const ink = around(inkOf(piece));
    for (const edge of [...clippersOf(piece).map(edgeOf), lastEdge]) {
      if (edge.isReversed && edge.canScroll(axis)) return null;
      const excess = excessOf(ink, edge.reach);
      const side = SIDES[axis].find((each) => excess[each] >= least);
      if (side) return { edge, axis, side, ink, pixels: Math.round(excess[side]) };
      if (edge.canScroll(axis)) return null;
    }
    return null;
  };
  const slicesALine = (piece, { edge, side }) =>
    inkOf(piece).some((line) => {
      const excess = excessOf(line, edge.reach)[side];
      return excess >= LEAST_CUT.y && excess < heightOf(line) - 2;
    });
  const isAtWindow = ({ edge, axis, side }, scene) => axis === "x" && Math.abs(edge.view[side] - scene.window[side]) < 2;
  const isPageEdge = (cut, scene) => isAtWindow(cut, scene) && cut.edge.part.pieces > scene.content.length / 2;
  const isPartlyShown = (box, { edge }) => shareOf(box, edge.reach) > 0;
  // One line of navigation, with no button that would unfold it.
  const isPlainBar = ({ element, box, parent }) =>
    heightOf(box) < TALLEST_BAR &&
    Boolean(element.closest("nav, header, [role=navigation], [role=toolbar], [class^=nav], [id^=nav]")) &&
    ![...parent.element.querySelectorAll(TOGGLES)].some((toggle) => toggle.checkVisibility());
  // It would stand beside what the bar shows if there were room, and nothing level with the bar could unfold it.
  const isCrowdedOut = (part, bar, scene) => {
    const isWrapping = ({ style }) => style.flexWrap === "wrap" && style.flexDirection === "row";
    const sharesALine = ({ box, display, style, parent }) =>
      widthOf(box) < 0.9 * widthOf(bar.box) && (style.float !== "none" || display.startsWith("inline") || isWrapping(parent));
    const isShown = ({ box }) => shareOf(box, bar.box) > 0.5;
    const mayUnfold = ({ element, box }) =>
      heightOf(shared(box, bar.box)) > heightOf(box) / 2 && element.matches(`${TOGGLES}, ${BUTTONS}`);
    const item = lineage(part, bar).findLast(({ box }) => shareOf(box, bar.box) === 0);
    const before = item?.parent.children.filter((each) => isShown(each) && !isOutOfFlow(each)) ?? [];
    if (!before.length || ![...before, item].every(sharesALine) || item.style.clear !== "none") return false;
    return (bar.isStuck ??= isPlainBar(bar) && ![...scene.parts.values()].some(mayUnfold));
  };
  // All of it is gone. That is a fault only where it belongs to a row, bar or menu of which the start shows.
  const isMissed = ({ part }, cut, scene) => {
    const inner = lineage(part, cut.edge.part);
    const layer = inner.find(isOutOfFlow);
    if (layer) return Boolean(part.control) && isPopup(layer, scene) && shareOf(layer.box, cut.edge.reach) > 0.1;
    if (cut.side === "bottom") return Boolean(part.control) && isPlainBar(cut.edge.part);
    const isLevel = cut.ink.top >= cut.edge.reach.top && cut.ink.bottom <= cut.edge.reach.bottom;
    const isAtTheEnd = cut.side === (part.style.direction === "rtl" ? "left" : "right");
    const isInRow = Boolean(part.control) || inner.some(({ display }) => display === "table-cell");
    return isAtTheEnd && isLevel && isInRow && inner.length > 0 && parseFloat(part.style.textIndent) === 0;
  };
  // A box may crop a picture, and art may bleed off the page; a picture in the page's flow is meant to fit.
  const isPictureLost = (part, cut, scene) =>
    part.element.matches("img[alt]:not([alt='']), video[controls], iframe") &&
    isPageEdge(cut, scene) &&
    cut.pixels > widthOf(part.box) / 6 &&
    !isPlaced(part) &&
    !lineage(part, cut.edge.part).some(isOutOfFlow);
  const isNoticed = (piece, cut, scene) => {
    if (!isPartlyShown(cut.ink, cut)) return piece.type !== "image" && isMissed(piece, cut, scene);
    if (piece.type === "text") return cut.axis === "x" || slicesALine(piece, cut);
    if (piece.type === "image") return isPictureLost(piece.part, cut, scene);
    const size = (cut.axis === "x" ? widthOf : heightOf)(piece.part.box);
    return isBoxed(piece.part) && cut.pixels > size / 4 && !piece.part.element.matches("a:has(img)");
  };
  const isMeant = ({ part }, { edge, axis }, scene) => {
    const boxes = lineage(part, edge.part.parent);
    return (
      isDecoration(part) ||
      boxes.some((each) => isTruncated(each, axis) || isTurned(each)) ||
      (Boolean(edge.part.parent) && isFolded(edge.part, axis)) ||
      // A menu that folds on phones keeps its name at the widths where it does not.
      (axis === "y" && Boolean(edge.part.parent) && isCalledFolded(edge.part) && !isCrowdedOut(part, edge.part, scene)) ||
      slidesWithin(part, edge.part, axis)
    );
  };
  const isSeen = (piece, cut, scene) => {
    if (isPartlyShown(cut.ink, cut)) return isExposed(piece, scene, cut.edge.reach);
    const shown = lineage(piece.part).find(({ box }) => isPartlyShown(box, cut));
    return Boolean(shown) && isExposed(pieceOf(shown), scene, cut.edge.reach);
  };

  // One kind of box may clip unrelated things on different pages, so the blame goes to what holds the overflow.
  const holderOf = (part, { axis, edge }) => {
    const overflows = ({ box }) => box.left < edge.reach.left - 0.5 || box.right > edge.reach.right + 0.5;
    return (axis === "x" && lineage(part, edge.part).findLast(overflows)?.parent) || edge.part;
  };
  // A box around the whole page is no more to blame than the window is.
  const causeOf = ({ part }, cut, scene) =>
    !cut.edge.part.parent || isPageEdge(cut, scene) ? misfitOf(part, cut.edge.reach) : holderOf(part, cut);
  const faultOf = (piece, cut, scene) => {
    const { edge, axis, side, pixels, ink } = cut;
    const cause = causeOf(piece, cut, scene);
    return {
      element: ownerOf(piece).element,
      ...(piece.generated && { noun: "label", text: piece.generated }),
      kind: axis === "x" ? "cut-at-side" : "cut-at-top-or-bottom",
      template: templateOf(cause.element),
      others: edge.part.parent && !isPageEdge(cut, scene) ? [edge.part.element] : [],
      misfits: [[piece.part.element, axis === "x" ? pixels / Math.max(widthOf(ink), widthOf(cause.box)) : 0]],
      facts: { side, pixels, isAtWindow: isAtWindow(cut, scene), isControl: Boolean(piece.part.control) },
    };
  };
  // The words on an <input> button are no text node, and the button clips them.
  const cutLabelOf = (piece) => {
    const { element, style, box } = piece.part;
    if (!element.matches("input:is([type=submit], [type=button], [type=reset])") || parseFloat(style.textIndent)) return null;
    const length = lengthOf(element.value, style);
    const pixels = Math.round(length + parseFloat(style.paddingLeft) - widthOf(box));
    if (pixels < LEAST_CUT.x || style.whiteSpace !== "pre" || isTruncated(piece.part, "x")) return null;
    const facts = { side: "right", pixels, isAtWindow: false, isControl: true };
    const misfits = [[element, pixels / length]];
    return { element, kind: "cut-at-side", template: templateOf(element), misfits, facts };
  };

  // A cut begins where an edge first takes a pixel of the text or the control, or of the card that holds it.
  const tracesIn = (scene, pageEdge, fixedEdge) => {
    const isCard = (part) => part.pieces && shareOf(part.box, { ...pageEdge.view, top: -Infinity }) < 1 && isBoxed(part);
    const cards = [...scene.parts.values()].filter((part) => part.parent && isCard(part)).map(pieceOf);
    const causes = new Set();
    for (const piece of [...scene.content.filter(({ type }) => type !== "image"), ...cards]) {
      const cut = cutOf(piece, "x", piece.part.anchor ? fixedEdge : pageEdge, 0.5);
      const cause = cut && isPartlyShown(cut.ink, cut) && causeOf(piece, cut, scene);
      if (cause && !causes.has(cause) && !isMeant(piece, cut, scene)) causes.add(cause);
    }
    return [...causes].map(({ element }) => ["cut-at-side", templateOf(element)]);
  };

  // Text that is gone may be hidden on purpose. But if it is back at another width, it may be cut on the way there.
  const sidesIn = (scene, pageEdge, fixedEdge) => {
    const isGone = (piece) => {
      const cut = piece.type === "text" && cutOf(piece, "x", piece.part.anchor ? fixedEdge : pageEdge);
      if (!cut || isPartlyShown(cut.ink, cut) || parseFloat(piece.part.style.textIndent)) return false;
      return !lineage(piece.part, cut.edge.part).some(isOutOfFlow) && !isMeant(piece, cut, scene);
    };
    return { [__qaloop.idOf(document.documentElement)]: scene.content.some(isGone) };
  };

  checks.cut_off = (scene) => {
    const [pageEdge, fixedEdge] = [windowEdge(scene, false), windowEdge(scene, true)];
    const [faults, confirm] = [[], confirmer()];
    for (const piece of scene.content) {
      const label = piece.type === "control" && cutLabelOf(piece);
      if (label && isExposed(piece, scene)) faults.push(label);
      for (const axis of ["x", "y"]) {
        const cut = cutOf(piece, axis, piece.part.anchor ? fixedEdge : pageEdge);
        if (!cut || !isNoticed(piece, cut, scene) || isMeant(piece, cut, scene)) continue;
        const fault = faultOf(piece, cut, scene);
        if (confirm(fault.template + axis, () => isSeen(piece, cut, scene))) faults.push(fault);
      }
    }
    faults.sort((a, b) => b.facts.isControl - a.facts.isControl);
    const [traces, sides] = [tracesIn(scene, pageEdge, fixedEdge), sidesIn(scene, pageEdge, fixedEdge)];
    return { examined: scene.content.length, faults, traces, sides };
  };
})();
