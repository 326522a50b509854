// Every control, and every line of text, can be brought into view and clicked.
(() => {
  const { checks, contains, shareOf, shared, widthOf, heightOf, pointIn, seenOf, ownerOf, pieceOf } = __qaloop.walk;
  const { clippersOf, clipOf, isPane, isPinned, scrolls, windowScrolls, isSolid, isFilled, inkOf } = __qaloop.walk;
  const { holds, stackAt, isExposed, confirmer, templateOf, describeRegion, describe, lineage } = __qaloop.walk;
  const { isPopup, hasOpenPopup, isDecoration, isOutOfFlow, isDriven, isCalledFolded, isFolded, slidesWithin } = __qaloop.walk;
  const LEVELS = [0.5, 0.1, 0.9]; // The heights of the window at which a user might try to get at something.

  const faultOf = (piece, kind, cause, facts = {}) => ({
    element: ownerOf(piece).element,
    kind,
    template: templateOf(cause.element),
    facts: { isControl: Boolean(piece.part.control), ...facts },
  });
  const isAlwaysUnder = (cover, piece, point, scene, blocks) =>
    LEVELS.every((level) => {
      const stack = stackAt(piece, point, scene, level);
      const depth = stack.findIndex((hit) => holds(piece.part.element, hit));
      return depth > 0 && holds(cover.element, stack[0]) && stack.slice(0, depth).some(blocks);
    });

  const floatingButtonOf = (part) =>
    part.pieces <= 3 &&
    Math.max(widthOf(part.box), heightOf(part.box)) < 200 &&
    (part.control ?? part.children[0]?.control);
  // A bar stays; a drawer, which slides or casts a shadow down its side, can be put away.
  const isBar = (part, scene) => {
    if (!isPinned(part) || !part.pieces || shareOf(scene.window, part.box) > 0.5) return false;
    if (lineage(part).some((each) => isPopup(each, scene) || isDriven(each))) return false;
    const { style, box } = part;
    const gaps = ["left", "top", "right", "bottom"].map((side) => Math.abs(box[side] - scene.window[side]));
    const isWide = widthOf(box) > 0.6 * innerWidth && heightOf(box) < 0.4 * innerHeight;
    if (part.position === "sticky" || (isWide && Math.min(gaps[1], gaps[3]) < 2)) return true;
    if (part.pieces <= 3) return Boolean(floatingButtonOf(part));
    const isDocked = heightOf(box) > 0.7 * innerHeight && gaps[scene.isRightToLeft ? 2 : 0] < 2;
    return isDocked && style.boxShadow === "none" && !parseFloat(style.transitionDuration) && !hasOpenPopup(scene);
  };
  // The heights between which scrolling can move a point.
  const travelOf = (piece, { y }, scene) => {
    const panes = clippersOf(piece).filter(isPane).map(({ element }) => element);
    const scrollers = piece.part.anchor ? panes : [...panes, scene.scroller];
    const sum = (amount) => scrollers.reduce((total, each) => total + amount(each), 0);
    const up = sum((each) => each.scrollHeight - each.clientHeight - each.scrollTop);
    return [Math.max(0, y - up), Math.min(innerHeight, y + sum((each) => each.scrollTop))];
  };
  function* behindBars(pieces, scene, confirm) {
    const bars = [...scene.parts.values()].filter((part) => isBar(part, scene));
    for (const piece of bars.length ? pieces : []) {
      for (const line of seenOf(piece).slice(-1)) {
        const point = pointIn(piece.type === "text" ? { ...line, right: Math.min(line.right, line.left + 40) } : line);
        const bar = bars.find(({ box, position, element }) => {
          if (point.x < box.left || point.x > box.right || holds(element, piece.part.element)) return false;
          const heights = position === "sticky" ? [point.y] : travelOf(piece, point, scene);
          return heights.every((y) => contains(box, { ...point, y }));
        });
        if (!bar || (piece.type === "control" && heightOf(line) > 2 * heightOf(bar.box))) continue;
        const hides = (hit) => scene.parts.has(hit) && isSolid(scene.parts.get(hit));
        const key = templateOf(bar.element) + templateOf(piece.part.element);
        if (!confirm(key, () => isAlwaysUnder(bar, piece, point, scene, hides))) continue;
        const button = floatingButtonOf(bar);
        const cover = button ? describe(button.element) : describeRegion(bar.element, "fixed bar");
        yield faultOf(piece, "behind-a-bar", bar, { cover });
      }
    }
  }

  // An app locks the page's scrolling for as long as such a layer is open.
  const isUnderALayer = (part, scene) => {
    const layer = scene.parts.get(document.elementFromPoint(innerWidth / 2, innerHeight / 2))?.anchor;
    return Boolean(layer) && shareOf(scene.window, layer.box) > 0.8 && !holds(layer.element, part.element);
  };
  // The box whose top or bottom ends all scrolling for a piece: a fixed panel, the app's frame, or the window.
  const confineOf = (piece, scene) => {
    const { part } = piece;
    for (const clipper of clippersOf(piece)) {
      if (scrolls(clipper, "y") && isPane(clipper)) return null;
      if (shareOf(part.box, clipOf(clipper)) > 0.5) continue;
      const isFrame = Math.abs(heightOf(clipper.box) - innerHeight) < 2 || isPopup(clipper, scene);
      return isFrame && !isCalledFolded(clipper) && !isFolded(clipper, "y") ? { cause: clipper, view: clipOf(clipper) } : null;
    }
    if (part.anchor) {
      const shown = heightOf(shared(part.anchor.box, scene.window));
      const isOpen = shown > 0.6 * Math.min(heightOf(part.anchor.box), innerHeight);
      return isOpen ? { cause: part.anchor, view: scene.window } : null;
    }
    if (window !== top || windowScrolls(scene, "y") || hasOpenPopup(scene) || scrollY > 0) return null;
    return { cause: scene.parts.get(document.body), view: scene.window };
  };
  function* outOfView(pieces, scene, confirm) {
    for (const piece of pieces) {
      const point = pointIn(inkOf(piece)[0]);
      if (piece.type !== "control" || point.x < 0 || point.x > innerWidth) continue;
      const { cause, view } = confineOf(piece, scene) ?? {};
      if (!cause || (point.y >= view.top && point.y <= view.bottom)) continue;
      const inner = lineage(piece.part, cause);
      const isParked = (part) => isOutOfFlow(part) && shareOf(part.box, view) < 0.3;
      const isAScreenful = ({ box }) => Math.abs(heightOf(box) - heightOf(view)) < 2 && shareOf(box, view) < 0.1;
      if (!inner.length || inner.some(isParked) || inner.some(isAScreenful)) continue;
      if (slidesWithin(piece.part, cause, "y") || isUnderALayer(piece.part, scene)) continue;
      if (!confirm(templateOf(cause.element), () => isExposed(pieceOf(cause), scene, scene.window))) continue;
      yield faultOf(piece, "out-of-view", cause, { side: point.y < view.top ? "top" : "bottom" });
    }
  }

  // It paints nothing, yet takes the clicks. Behind an open menu, that is how a click outside closes it.
  const isVeil = (part) =>
    isOutOfFlow(part) && !part.control && part.isShown && part.style.pointerEvents !== "none" &&
    part.style.cursor !== "pointer" && !part.element.matches("label, iframe, canvas, svg, video");
  function* underVeils(pieces, scene, confirm) {
    const veils = [...scene.parts.values()].filter((part) => isOutOfFlow(part) && !isFilled(part));
    const candidates = [...veils, ...scene.faded].filter(isVeil);
    if (!candidates.length || hasOpenPopup(scene)) return;
    const controls = pieces.filter(({ type, part }) => type === "control" && !part.element.matches(":disabled"));
    const rowOf = (y) => Math.floor(y / innerHeight);
    const rows = Map.groupBy(controls, ({ part }) => rowOf(pointIn(part.box).y));
    for (const veil of candidates) {
      const near = [...rows].filter(([row]) => row >= rowOf(veil.box.top) && row <= rowOf(veil.box.bottom));
      for (const piece of near.flatMap(([, row]) => row)) {
        const [box] = seenOf(piece);
        if (!box || shareOf(box, veil.box) < 0.9 || holds(veil.element, piece.part.element)) continue;
        const isClear = (hit) => !scene.parts.has(hit) || !(isFilled(scene.parts.get(hit)) || scene.parts.get(hit).control);
        const isBlocked = () =>
          isAlwaysUnder(veil, piece, pointIn(box), scene, isClear) &&
          isExposed(piece, scene) &&
          !stackAt(piece, pointIn(box), scene)[0].closest("a, button, label, input");
        if (confirm(templateOf(veil.element) + templateOf(piece.part.element), isBlocked)) {
          yield faultOf(piece, "under-an-unseen-layer", veil);
        }
      }
    }
  }

  checks.unreachable = (scene) => {
    const pieces = scene.content.filter((piece) => piece.type !== "image" && !piece.generated);
    const faults = [behindBars, outOfView, underVeils]
      .flatMap((search) => [...search(pieces, scene, confirmer())])
      .filter((fault) => !isDecoration(fault));
    faults.sort((a, b) => b.facts.isControl - a.facts.isControl);
    return { examined: pieces.length, faults };
  };
})();
