// A row of like items does not drop its last one alone onto a line of its own.
(() => {
  const { checks, rowsOf, around, widthOf, heightOf, pieceOf, isExposed, templateOf } = __qaloop.walk;
  const { isOutOfFlow, isDecoration, isBoxed, namesOf, lineage } = __qaloop.walk;
  const FEWEST = 3; // Two things, one above the other, are a column.
  const MOST = 12; // More are a list or a cloud, which is meant to flow.
  const TALLEST = 100; // Taller items are cards in a grid.
  const BARS = "nav, header, footer, [role=navigation], [role=menubar], [role=tablist], [role=toolbar]";
  const THINGS = "a, button, img, svg, input";
  const FLOWING = /\btags?\b|chips?\b|badges?\b|crumb|paginat|pager|keyword|cloud/i;

  // An author who spaces the lines of a flex box has planned for more than one.
  const isLooseFlexBar = ({ style, element }) =>
    style.flexWrap === "wrap" && style.flexDirection === "row" && !parseFloat(style.rowGap) && element.closest(BARS);
  // The children that follow each other on lines, in runs between blocks and line breaks.
  const runsOf = (part) => {
    const children = part.children.filter((child) => !isOutOfFlow(child));
    const isDrawn = ({ box }) => widthOf(box) > 0 && heightOf(box) > 0;
    if (/flex|grid/.test(part.display)) return isLooseFlexBar(part) ? [children.filter(isDrawn)] : [];
    const runs = [[]];
    for (const child of children) {
      const isOnALine = child.display.startsWith("inline") || child.style.float !== "none";
      if (!isOnALine || child.element.localName === "br") runs.push([]);
      else if (isDrawn(child)) runs.at(-1).push(child);
    }
    return runs;
  };
  const isRowOfLikes = (items) => {
    if (items.length < FEWEST || items.length > MOST || items.some(({ box }) => heightOf(box) > TALLEST)) return false;
    const last = items.at(-1);
    const isThing = ({ element }) => element.matches(THINGS) || element.querySelector(THINGS);
    return (
      items.filter(({ element }) => element.localName === last.element.localName).length >= FEWEST &&
      items.some(isThing) &&
      !last.element.closest("pre, code, td") &&
      !lineage(last).slice(0, 3).some((each) => FLOWING.test(namesOf(each)))
    );
  };
  const isProse = (part) => /[\p{L}\p{N}]/u.test(part.text?.words ?? "");
  const rowsWithin = (part) => (part.children.length < FEWEST || isProse(part) ? [] : runsOf(part).filter(isRowOfLikes));
  // An inline item may break in the middle; it then belongs to the line on which it ends.
  const endOf = (part) => ({
    part,
    box: part.display === "inline" ? [...part.element.getClientRects()].at(-1) : part.box,
  });

  // Each record of a list has as many badges as its data calls for, so no width was planned for them.
  const withoutThoseOfRecords = (all) => {
    const copies = Map.groupBy(all, (items) => templateOf(items[0].parent.element));
    const varies = (rows) => rows.length >= FEWEST && new Set(rows.map((items) => items.length)).size > 1;
    return [...copies.values()].filter((rows) => !varies(rows)).flat();
  };

  checks.stray_wrap = (scene) => {
    const [faults, sides] = [[], {}];
    for (const items of withoutThoseOfRecords([...scene.parts.values()].flatMap(rowsWithin))) {
      const rows = rowsOf(items.map(endOf));
      const stray = items.at(-1);
      if (rows.length !== 2 || rows[1].length > 1) {
        sides[__qaloop.idOf(stray.element)] = rows.length === 1;
        continue;
      }
      const fillsItsLine = widthOf(stray.box) > 0.8 * widthOf(around(rows[0].map(({ box }) => box)));
      const isSetApart = stray.style.clear !== "none" || (fillsItsLine && stray.display !== "inline");
      // A button with room kept above or below it is ready for a line of its own.
      const isSpaced = isBoxed(stray) && parseFloat(stray.style.marginTop) + parseFloat(stray.style.marginBottom) > 0;
      if (isSetApart || isSpaced || isDecoration(stray) || !isExposed(pieceOf(stray), scene, rows[1][0].box)) continue;
      const control = stray.control ?? stray.children.find((child) => child.control);
      faults.push({
        element: (control ?? stray).element,
        kind: "stray-wrap",
        template: templateOf(stray.parent.element),
        misfits: stray.element.textContent.trim() ? [[stray.element, 0]] : [],
        facts: { count: rows[0].length },
      });
    }
    return { examined: scene.parts.size, faults, sides };
  };
})();
