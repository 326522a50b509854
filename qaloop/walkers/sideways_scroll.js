// The page fits the width of the window.
(() => {
  const { checks, around, excessOf, widthOf, seenOf, planeOf, pieceOf, ownerOf, windowScrolls } = __qaloop.walk;
  const { isBoxed, isPane, isExposed, confirmer, misfitOf, templateOf, lineage, isAnimated, describeRegion } = __qaloop.walk;
  const LEAST = { text: 5, control: 8, image: 16, surface: 16 }; // Less leaves nothing to scroll for.
  const KIND = "wider-than-the-window";
  const DESKTOP_ONLY = 980; // Phones lay out a page that asks for no viewport at this width, and zoom out.

  // It has one width by design: it asks nothing of phones, and nearly all of it is in a box of that width.
  const isFixedWidth = (scene) =>
    innerWidth < DESKTOP_ONLY &&
    !document.querySelector("meta[name=viewport]") &&
    [...scene.parts.values()].some(
      ({ box, pieces, display }) =>
        widthOf(box) > innerWidth && !display.startsWith("table") && pieces > Math.max(5, 0.8 * scene.content.length),
    );
  // A strip of panels that is read from side to side, such as a board or a gallery.
  const isReadSideways = ({ scroller, windowStyle }) =>
    /^(x|inline|both)/.test(windowStyle.scrollSnapType) ||
    windowStyle.writingMode !== "horizontal-tb" ||
    (windowStyle.overflowY === "hidden" && scroller.scrollWidth > 2 * innerWidth);

  checks.sideways_scroll = (scene) => {
    const answer = { examined: scene.content.length, faults: [] };
    const extra = scene.scroller.scrollWidth - scene.scroller.clientWidth;
    if (window !== top || extra < 1 || !windowScrolls(scene, "x")) return answer;
    if (isFixedWidth(scene) || isReadSideways(scene)) return answer;
    const side = scene.isRightToLeft ? "left" : "right";
    const limit = { left: -Infinity, right: Infinity, [side]: scene.window[side] - scrollX };
    const boxes = [...scene.parts.values()].filter((part) => part.parent?.parent && excessOf(part.box, limit)[side] >= 1);
    const [confirm, traces] = [confirmer(), new Set()];
    for (const piece of [...scene.content, ...boxes.filter((part) => isBoxed(part) || isPane(part)).map(pieceOf)]) {
      const plane = planeOf(piece);
      if (piece.part.anchor || (plane && isPane(plane)) || !seenOf(piece).length) continue;
      const ink = around(seenOf(piece));
      const pixels = excessOf(ink, limit)[side];
      if (pixels < 1) continue;
      const cause = misfitOf(piece.part, limit);
      const template = templateOf(cause.element);
      traces.add(template);
      if (Math.min(pixels, extra) < LEAST[piece.type] || (piece.type === "control" && !isBoxed(piece.part))) continue;
      if (!confirm(template, () => !lineage(piece.part).some(isAnimated) && isExposed(piece, scene))) continue;
      answer.faults.push({
        element: ownerOf(piece).element,
        ...(piece.type === "surface" && describeRegion(piece.part.element, "panel")),
        kind: KIND,
        template,
        misfits: piece.type === "image" ? [] : [[piece.part.element, extra / scene.scroller.scrollWidth]],
        facts: { side, pixels: Math.round(pixels), isControl: Boolean(piece.part.control) },
      });
    }
    return { ...answer, traces: [...traces].map((template) => [KIND, template]) };
  };
})();
