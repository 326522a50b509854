// Text and controls are whole: no box that hides its overflow cuts into them.
(() => {
  const { checks, around, excessOf, widthOf, heightOf, clipOf, clippersOf, inkOf, seenOf, templateOf } = __qaloop.walk;
  const { lineage, isDecoration, isOutOfFlow, isTruncated, slidesWithin } = __qaloop.walk;
  const LEAST_CUT = { x: 5, y: 3 }; // Most of a letter's width; a third of its height.
  const SIDES = { x: ["left", "right"], y: ["top", "bottom"] };

  const cutOf = (piece, axis) => {
    for (const clipper of clippersOf(piece)) {
      const overflow = axis === "x" ? clipper.style.overflowX : clipper.style.overflowY;
      if (overflow === "auto" || overflow === "scroll") return null;
      const excess = excessOf(around(inkOf(piece)), clipOf(clipper));
      const side = SIDES[axis].find((each) => excess[each] >= LEAST_CUT[axis]);
      if (side) return { clipper, side, pixels: Math.round(excess[side]) };
    }
    return null;
  };
  const slicesALine = (piece, clipper) =>
    inkOf(piece).some((line) => {
      const { top, bottom } = excessOf(line, clipOf(clipper));
      return Math.max(top, bottom) >= LEAST_CUT.y && Math.max(top, bottom) < heightOf(line);
    });
  const isFieldInFlow = ({ part }, clipper) =>
    part.element.matches("input, select, textarea, button") && !lineage(part, clipper).some(isOutOfFlow);

  const isNoticed = (piece, axis, { clipper, pixels }) => {
    const { part } = piece;
    if (isDecoration(part) || slidesWithin(part, clipper)) return false;
    if ([...lineage(part, clipper), clipper].some((each) => isTruncated(each, axis))) return false;
    if (!seenOf(piece).length) return axis === "x" && isFieldInFlow(piece, clipper);
    if (piece.type === "text") return axis === "x" || slicesALine(piece, clipper);
    const size = (axis === "x" ? widthOf : heightOf)(part.box);
    return part.element.localName !== "a" && pixels > size / 4;
  };

  checks.cut_off = (scene) => {
    const pieces = scene.content.filter((piece) => piece.type !== "image");
    const faults = [];
    for (const piece of pieces) {
      for (const axis of ["x", "y"]) {
        const cut = cutOf(piece, axis);
        if (!cut || !isNoticed(piece, axis, cut)) continue;
        faults.push({
          element: (piece.part.control ?? piece.part).element,
          kind: axis === "x" ? "cut-at-side" : "cut-at-top-or-bottom",
          template: templateOf(cut.clipper.element),
          facts: { side: cut.side, pixels: cut.pixels, isControl: Boolean(piece.part.control) },
        });
      }
    }
    faults.sort((a, b) => b.facts.isControl - a.facts.isControl || b.facts.pixels - a.facts.pixels);
    return { examined: pieces.length, faults };
  };
})();
