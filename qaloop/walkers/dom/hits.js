// Asks the browser what is really drawn at a point. Geometry suspects; this confirms.
(() => {
  const { clippersOf, isPane, pointIn, seenOf, shared, areaOf, isFilled, parentOf } = __qaloop.walk;
  const TRIES = 4; // Hit-tests for one template. Its other copies follow these, which keeps the work linear.

  const holds = (outer, inner) => {
    for (let node = inner; node; node = parentOf(node)) if (node === outer) return true;
    return false;
  };

  // Hit-testing works only in the window, so this scrolls the point to `level` of each pane's height, and back.
  const whileShown = (piece, point, level, scene, look) => {
    const panes = clippersOf(piece).filter(isPane);
    const views = panes.map(({ element, box }) => [element, box]);
    if (!piece.part.anchor) views.push([scene.scroller, scene.window]);
    const starts = views.map(([element]) => [element, element.scrollLeft, element.scrollTop]);
    let { x, y } = point;
    for (const [element, box] of views) {
      const [left, top, aim] = [element.scrollLeft, element.scrollTop, pointIn(box, 0.5, level)];
      element.scrollBy({ left: x < box.left || x >= box.right ? x - aim.x : 0, top: y - aim.y, behavior: "instant" });
      x -= element.scrollLeft - left;
      y -= element.scrollTop - top;
    }
    try {
      return look(x, y);
    } finally {
      for (const [element, left, top] of starts) element.scrollTo({ left, top, behavior: "instant" });
    }
  };
  // The elements at a point of a piece, the topmost first. Only the single form sees text outside its box.
  const stackAt = (piece, point, scene, level = 0.5) =>
    whileShown(piece, point, level, scene, (x, y) => {
      const root = piece.part.element.getRootNode();
      return [...new Set([root.elementFromPoint(x, y), ...root.elementsFromPoint(x, y)])].filter(Boolean);
    });

  // Nothing else is painted over the piece, as the backdrop of a dialog would be.
  const isExposed = (piece, scene, within = seenOf(piece)[0]) => {
    const box = within && seenOf(piece).map((each) => shared(each, within)).find((each) => areaOf(each) > 0);
    if (!box) return false;
    const { element } = piece.part;
    for (const hit of stackAt(piece, pointIn(box), scene)) {
      if (holds(element, hit)) return true;
      if (holds(hit, element)) return hit !== document.documentElement || !document.querySelector(":modal");
      if (hit.matches(":modal") || (scene.parts.has(hit) && isFilled(scene.parts.get(hit)))) return false;
    }
    return false;
  };

  // Gives `confirm(key, test)`, which answers as `test` does, or as it last did for that key.
  const confirmer = () => {
    const answers = new Map();
    return (key, test) => {
      const earlier = answers.get(key) ?? answers.set(key, []).get(key);
      if (earlier.length >= TRIES && earlier.slice(-TRIES).every(Boolean)) return earlier.at(-1);
      if (earlier.length >= 4 * TRIES) return earlier.at(-1);
      earlier.push(test());
      return earlier.at(-1);
    };
  };

  Object.assign(__qaloop.walk, { holds, stackAt, isExposed, confirmer });
})();
