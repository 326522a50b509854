// What a person can see of the scene: what clipping leaves, and what lies on top at a point.
(() => {
  const { EVERYWHERE, shared, areaOf, heightOf, alphaOf, parentOf } = __qaloop.walk;
  const OPAQUE = 0.85; // Text behind anything denser cannot be read.

  const insideOf = ({ element, box, style }) => ({
    left: box.left + element.clientLeft,
    top: box.top + element.clientTop,
    right: box.right - parseFloat(style.borderRightWidth),
    bottom: box.bottom - parseFloat(style.borderBottomWidth),
  });
  const clipOf = (part) => {
    if (!part.clip) {
      part.clip = insideOf(part);
      if (part.style.overflowX === "visible") Object.assign(part.clip, { left: -Infinity, right: Infinity });
      if (part.style.overflowY === "visible") Object.assign(part.clip, { top: -Infinity, bottom: Infinity });
    }
    return part.clip;
  };
  // The parts that clip or scroll what is inside `part`, the nearest first.
  const clippersWithin = (part) =>
    part ? (part.clippers ??= [...(part.clips ? [part] : []), ...clippersWithin(part.holder)]) : [];
  const clippersOf = (piece) => clippersWithin(piece.type === "text" ? piece.part : piece.part.holder);

  // A line's box is taller than its letters, so tightly set lines overlap without touching.
  const lettersIn = (line, { style }) => {
    const size = Math.min(parseFloat(style.fontSize), heightOf(line));
    const middle = (line.top + line.bottom) / 2;
    return { ...line, top: middle - 0.35 * size, bottom: middle + 0.35 * size };
  };
  const inkOf = (piece) =>
    (piece.ink ??= piece.type === "text" ? piece.boxes.map((line) => lettersIn(line, piece.part)) : piece.boxes);
  const seenOf = (piece) => {
    if (!piece.seen) {
      const clip = clippersOf(piece).map(clipOf).reduce(shared, EVERYWHERE);
      piece.seen = inkOf(piece).map((box) => shared(box, clip)).filter((box) => areaOf(box) > 0);
    }
    return piece.seen;
  };

  const holds = (outer, inner) => {
    for (let node = inner; node; node = parentOf(node)) if (node === outer) return true;
    return false;
  };
  const isOpaque = ({ element, style }) =>
    style.opacity >= OPAQUE &&
    (alphaOf(style.backgroundColor) >= OPAQUE || element.matches("img, video, iframe, select"));
  const hasOutline = ({ style }) =>
    ["Left", "Right", "Top", "Bottom"].filter(
      (side) => parseFloat(style[`border${side}Width`]) > 0 && alphaOf(style[`border${side}Color`]) > 0,
    ).length > 2;

  // The elements under a point, the topmost first. Hit-testing works only in the window, so it scrolls there.
  const stackAt = ({ x, y }, part) => {
    const [fromX, fromY] = [scrollX, scrollY];
    const isInView = x >= 0 && x < innerWidth && y >= 0 && y < innerHeight;
    if (!isInView && !part.isFixed) {
      scrollBy({ left: x - innerWidth / 2, top: y - innerHeight / 2, behavior: "instant" });
    }
    const stack = part.element.getRootNode().elementsFromPoint(x - scrollX + fromX, y - scrollY + fromY);
    if (!isInView) scrollTo({ left: fromX, top: fromY, behavior: "instant" });
    return stack;
  };
  // The parts drawn over `part` at a point, or null if it is not there to be hit.
  const partsOver = (part, point, scene) => {
    const stack = stackAt(point, part);
    const depth = stack.findIndex((element) => holds(part.element, element));
    if (depth < 0) return null;
    return stack
      .slice(0, depth)
      .filter((element) => !holds(element, part.element))
      .map((element) => scene.parts.get(element))
      .filter(Boolean);
  };

  Object.assign(__qaloop.walk, {
    insideOf, clipOf, clippersWithin, clippersOf, inkOf, seenOf, holds, isOpaque, hasOutline, stackAt, partsOver,
  });
})();
