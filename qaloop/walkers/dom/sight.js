// What a person can see of the scene: what clipping leaves, and what scrolling brings.
(() => {
  const { EVERYWHERE, shared, areaOf, heightOf } = __qaloop.walk;
  const SIDES = { x: ["left", "right"], y: ["top", "bottom"] };

  const overflowOf = (style, axis) => (axis === "x" ? style.overflowX : style.overflowY);
  const scrolls = (part, axis) => /auto|scroll/.test(overflowOf(part.style, axis));
  const windowScrolls = (scene, axis) => !/hidden|clip/.test(overflowOf(scene.windowStyle, axis));
  const isPane = (part) =>
    (part.isPane ??=
      part.clips &&
      ((scrolls(part, "y") && part.element.scrollHeight > part.element.clientHeight + 1) ||
        (scrolls(part, "x") && part.element.scrollWidth > part.element.clientWidth + 1)));

  const clipOf = (part) => {
    if (!part.clip) {
      const { element, box, style } = part;
      part.clip = {
        left: box.left + element.clientLeft,
        top: box.top + element.clientTop,
        right: box.right - parseFloat(style.borderRightWidth),
        bottom: box.bottom - parseFloat(style.borderBottomWidth),
      };
      if (style.overflowX === "visible") Object.assign(part.clip, { left: -Infinity, right: Infinity });
      if (style.overflowY === "visible") Object.assign(part.clip, { top: -Infinity, bottom: Infinity });
    }
    return part.clip;
  };
  // The parts that clip or scroll what is inside `part`, the nearest first.
  const clippersWithin = (part) =>
    part ? (part.clippers ??= [...(part.clips ? [part] : []), ...clippersWithin(part.holder)]) : [];
  const innermostOf = (piece) => (piece.type === "text" ? piece.part : piece.part.holder);
  const clippersOf = (piece) => clippersWithin(innermostOf(piece));

  // Things on one plane keep their places to each other however the user scrolls. The page's own is null.
  const isPinned = (part) => part.anchor === part || part.position === "sticky";
  const planeWithin = (part) => {
    if (part && part.plane === undefined) {
      part.plane = isPinned(part) || isPane(part) ? part : planeWithin(part.holder);
    }
    return part?.plane ?? null;
  };
  const planeOf = (piece) => (isPinned(piece.part) ? piece.part : planeWithin(innermostOf(piece)));

  // A line's box is taller than its letters, so tightly set lines overlap without touching.
  const inkOf = (piece) => {
    if (!piece.ink && piece.type === "text") {
      const fontSize = parseFloat(piece.part.style.fontSize);
      piece.ink = piece.boxes.map((line) => {
        const [middle, size] = [(line.top + line.bottom) / 2, Math.min(fontSize, heightOf(line))];
        return { ...line, top: middle - 0.35 * size, bottom: middle + 0.35 * size };
      });
    }
    return piece.ink ?? piece.boxes;
  };
  // What is left of its ink once it has been scrolled to.
  const seenOf = (piece) => {
    if (!piece.seen) {
      const clippers = clippersOf(piece);
      const pane = clippers.findIndex(isPane);
      const clip = clippers.slice(0, pane < 0 ? undefined : pane).map(clipOf).reduce(shared, EVERYWHERE);
      piece.seen = inkOf(piece).map((box) => shared(box, clip)).filter((box) => areaOf(box) > 0);
    }
    return piece.seen;
  };
  const pieceOf = (part) => ({ part, type: "surface", boxes: [part.box] });
  const ownerOf = ({ part }) => part.control ?? part;

  Object.assign(__qaloop.walk, {
    SIDES, scrolls, windowScrolls, isPane, clipOf, clippersWithin, clippersOf, isPinned, planeOf, inkOf, seenOf,
    pieceOf, ownerOf,
  });
})();
