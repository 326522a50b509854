// Text and controls stay inside the box that is drawn around them.
(() => {
  const { checks, around, excessOf, widthOf, heightOf, seenOf, ownerOf, hasEdge, isBoxed, hasPicture } = __qaloop.walk;
  const { isPane, isPlaced, isDecoration, isExposed, confirmer, templateOf, describeRegion, isAnimated } = __qaloop.walk;
  const LEAST = { text: 4, control: 6, image: 10 };
  const LEAST_HEIGHT = 12; // A flatter box is a rule, or has collapsed around floats.
  const SIDES = ["right", "left", "bottom", "top"];

  const isFrame = (part, side) =>
    heightOf(part.box) >= LEAST_HEIGHT &&
    !/^(inline|contents|table-row.*)$/.test(part.display) &&
    hasEdge(part, side) &&
    !hasPicture(part);
  const spillOf = (piece) => {
    const ink = around(seenOf(piece));
    const sides = piece.type === "image" ? SIDES.slice(0, 2) : SIDES;
    const between = piece.type === "text" ? [] : [piece.part];
    for (let part = piece.type === "text" ? piece.part : piece.part.parent; part?.parent?.parent; part = part.parent) {
      // What a box clips is already off the ink, but what it scrolls is not.
      if (isPane(part)) return null;
      const excess = excessOf(ink, part.box);
      const side = sides.find((each) => excess[each] >= LEAST[piece.type] && isFrame(part, each));
      if (side) {
        const isMeant = between.some((each) => isPlaced(each) || isAnimated(each)) || parseFloat(part.style.textIndent) < 0;
        return isMeant ? null : { frame: part, side, ink, pixels: Math.round(excess[side]) };
      }
      between.push(part);
    }
    return null;
  };

  checks.spill = (scene) => {
    const [faults, confirm] = [[], confirmer()];
    for (const piece of scene.content) {
      // A script sizes a canvas, often some time after the window has changed.
      if (piece.generated || piece.part.element.localName === "canvas") continue;
      const spill = seenOf(piece).length && spillOf(piece);
      if (!spill || isDecoration(piece.part) || (piece.type === "control" && !isBoxed(piece.part))) continue;
      const { frame, side, ink, pixels } = spill;
      const isSideways = side === "left" || side === "right";
      // Past the window's own edge, no one sees where the box ends.
      if (isSideways && Math.abs(frame.box[side] - scene.window[side]) < LEAST.text) continue;
      const template = templateOf(frame.element);
      if (!confirm(template, () => isExposed(piece, scene))) continue;
      faults.push({
        element: ownerOf(piece).element,
        kind: "spill",
        template,
        misfits: piece.type === "image" ? [] : [[piece.part.element, isSideways ? pixels / widthOf(ink) : 0]],
        facts: { side, pixels, frame: describeRegion(frame.element, "").noun },
      });
    }
    return { examined: scene.content.length, faults };
  };
})();
