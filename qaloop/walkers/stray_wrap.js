// A row of like items does not drop its last one alone onto a line of its own.
(() => {
  const { checks, rowsOf, around, widthOf, heightOf, pieceOf, isExposed, templateOf } = __qaloop.walk;
  const { isOutOfFlow, isDecoration, namesOf, lineage } = __qaloop.walk;
  const FEWEST = 3; // Two things, one above the other, are a column.
  const MOST = 12; // More are a list or a cloud, which is meant to flow.
  const TALLEST = 100; // Taller items are cards in a grid.
  const BARS = "nav, header, footer, [role=navigation], [role=menubar], [role=tablist], [role=toolbar]";
  const FLOWING = /\btags?\b|chips?\b|badges?\b|crumb|paginat|pager|keyword|cloud/i;

  // An author who spaces the lines of a flex box has planned for more than one.
  const canWrapByAccident = (part, items) => {
    if (/flex/.test(part.display)) {
      return part.style.flexWrap === "wrap" && !parseFloat(part.style.rowGap) && Boolean(part.element.closest(BARS));
    }
    return !/grid|^table(-row.*)?$/.test(part.display) &&
      items.every(({ display, style }) => display.startsWith("inline") || style.float !== "none");
  };
  const itemsOf = (part) => {
    if (part.children.length < FEWEST || part.children.length > 2 * MOST) return null;
    if (/[\p{L}\p{N}]/u.test(part.text?.words ?? "")) return null; // They are words of a sentence.
    const items = part.children.filter((child) => widthOf(child.box) > 0 && heightOf(child.box) > 0 && !isOutOfFlow(child));
    if (items.length < FEWEST || items.length > MOST) return null;
    const last = items.at(-1);
    const alike = items.filter(({ element }) => element.localName === last.element.localName);
    if (alike.length < FEWEST || items.some(({ box }) => heightOf(box) > TALLEST)) return null;
    if (!canWrapByAccident(part, items) || part.element.querySelector(":scope > br")) return null;
    if (!part.element.querySelector("a, button, img, svg, input") || part.element.closest("pre, code, td")) return null;
    return [last, ...lineage(part).slice(0, 2)].some((each) => FLOWING.test(namesOf(each))) ? null : items;
  };
  // An inline item may break in the middle; it then belongs to the line on which it ends.
  const endOf = (part) => ({
    part,
    box: part.display === "inline" ? [...part.element.getClientRects()].at(-1) : part.box,
  });

  checks.stray_wrap = (scene) => {
    const [faults, sides] = [[], {}];
    for (const part of scene.parts.values()) {
      const items = itemsOf(part);
      if (!items) continue;
      const rows = rowsOf(items.map(endOf));
      const stray = items.at(-1);
      if (rows.length !== 2 || rows[1].length > 1) {
        sides[__qaloop.idOf(part.element)] = rows.length === 1;
        continue;
      }
      const fillsItsLine = widthOf(stray.box) > 0.8 * widthOf(around(rows[0].map(({ box }) => box)));
      const isSetApart = stray.style.clear !== "none" || (fillsItsLine && stray.display !== "inline");
      if (isSetApart || isDecoration(stray) || !isExposed(pieceOf(stray), scene, rows[1][0].box)) continue;
      const control = stray.control ?? stray.children.find((child) => child.control);
      faults.push({
        element: (control ?? stray).element,
        kind: "stray-wrap",
        template: templateOf(part.element),
        misfits: stray.element.textContent.trim() ? [[stray.element, 0]] : [],
        facts: { count: rows[0].length },
      });
    }
    return { examined: scene.parts.size, faults, sides };
  };
})();
