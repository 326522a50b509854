// The page fits the width of the window.
(() => {
  const { checks, around, excessOf, widthOf, seenOf, planeOf, pieceOf, ownerOf, windowScrolls } = __qaloop.walk;
  const { isBoxed, isPane, isExposed, confirmer, misfitOf, templateOf, lineage, isAnimated, describeRegion } =
    __qaloop.walk;
  const LEAST = { text: 5, control: 8, image: 16, surface: 16 }; // Less leaves nothing to scroll for.
  const LEAST_SEEN = 8; // Of a picture whose wrapper makes the page scroll further.
  const KIND = "wider-than-the-window";
  const [DESKTOP, BAR] = [1024, 15]; // From this width on, a window is taken to have a scroll bar of that one.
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

  // 100vw includes the scroll bar. The browser here draws none, so the page is made narrower by one for a moment.
  const underTheScrollBar = (scene) => {
    const [root, { scroller }] = [document.documentElement, scene];
    const hasBar = innerWidth >= DESKTOP && matchMedia("(hover: hover)").matches && windowScrolls(scene, "y");
    const { scrollbarWidth, scrollbarGutter, overflowY } = getComputedStyle(root);
    // With a bar that is always there, browsers take it off 100vw.
    const isAllowedFor = scrollbarWidth === "none" || scrollbarGutter !== "auto" || overflowY === "scroll";
    if (!hasBar || isAllowedFor || scroller.scrollHeight <= innerHeight + 1 || scene.isRightToLeft) return [];
    const isLoose = (part) => !part.holder?.parent?.parent || (!part.holder.clips && isLoose(part.holder));
    const reaches = (part) =>
      part.parent && !part.anchor && isLoose(part) && Math.abs(part.box.right + scrollX - innerWidth) < 1;
    const hasViewportWidth = ({ box }) => Math.abs(widthOf(box) - innerWidth) < 1;
    const suspects = [...scene.parts.values()].filter((part) => hasViewportWidth(part) && reaches(part));
    if (!suspects.length || getComputedStyle(root, "::-webkit-scrollbar").display === "none") return [];
    const narrower = root.animate(
      { maxWidth: [`calc(100% - ${BAR}px)`, `calc(100% - ${BAR}px)`], translate: ["0", "0"] },
      1e6,
    );
    const stays = suspects.find(({ element }) => element.getBoundingClientRect().right + scrollX > innerWidth - 1);
    narrower.cancel();
    if (!stays) return [];
    const facts = { side: "right", pixels: BAR, isControl: false };
    return [
      {
        element: stays.element,
        ...describeRegion(stays.element, "panel"),
        kind: "under-the-scroll-bar",
        template: templateOf(stays.element),
        facts,
      },
    ];
  };

  // A box that holds nothing but a picture takes up room for it, though no edge of the box is drawn.
  const wrappersOf = ({ type, part }) =>
    type === "image" ? lineage(part.parent).filter((each) => each.parent?.parent && each.pieces <= (part.control ? 2 : 1)) : [];

  checks.sideways_scroll = (scene) => {
    const answer = { examined: scene.content.length, faults: [] };
    const extra = scene.scroller.scrollWidth - scene.scroller.clientWidth;
    if (window !== top || !windowScrolls(scene, "x")) return answer;
    if (extra < 1) return { ...answer, faults: underTheScrollBar(scene) };
    if (isFixedWidth(scene) || isReadSideways(scene)) return answer;
    const side = scene.isRightToLeft ? "left" : "right";
    const limit = { left: -Infinity, right: Infinity, [side]: scene.window[side] - scrollX };
    const boxes = [...scene.parts.values()].filter(
      (part) => part.parent?.parent && excessOf(part.box, limit)[side] >= 1,
    );
    const [confirm, traces] = [confirmer(), new Set()];
    for (const piece of [...scene.content, ...boxes.filter((part) => isBoxed(part) || isPane(part)).map(pieceOf)]) {
      const plane = planeOf(piece);
      if (piece.part.anchor || (plane && isPane(plane)) || !seenOf(piece).length) continue;
      const ink = around(seenOf(piece));
      const pixels = excessOf(ink, limit)[side];
      const reach = excessOf(around([ink, ...wrappersOf(piece).map(pieceOf).flatMap(seenOf)]), limit)[side];
      if (reach < 1) continue;
      const cause = misfitOf(piece.part, limit);
      const template = templateOf(cause.element);
      traces.add(template);
      if (Math.min(reach, extra) < LEAST[piece.type] || (piece.type === "control" && !isBoxed(piece.part))) continue;
      if (piece.type === "image" && pixels < LEAST_SEEN) continue;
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
