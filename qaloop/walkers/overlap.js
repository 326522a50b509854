// Nothing is drawn over text or a control, unless it is a layer by design.
(() => {
  const { checks, shared, areaOf, widthOf, heightOf, pointIn, seenOf, holds, isOpaque, partsOver } = __qaloop.walk;
  const { lineage, commonAncestor, isPopup, isDecoration, isOutOfFlow, templateOf, describe } = __qaloop.walk;
  const LEAST = { width: 4, height: 3 }; // Less is a touch, which no one notices.
  const ROW_HEIGHT = 64; // Boxes are compared only within a row of this height, which keeps the work linear.

  function* collisions(pieces) {
    const rows = new Map();
    for (const piece of pieces) {
      for (const box of seenOf(piece)) {
        for (let row = Math.floor(box.top / ROW_HEIGHT); row * ROW_HEIGHT < box.bottom; row++) {
          if (!rows.has(row)) rows.set(row, []);
          for (const other of rows.get(row)) {
            if (other.piece === piece || other.box.left >= box.right || other.box.right <= box.left) continue;
            const both = shared(box, other.box);
            const isFirstRow = Math.floor(both.top / ROW_HEIGHT) === row;
            if (isFirstRow && widthOf(both) >= LEAST.width && heightOf(both) >= LEAST.height) {
              yield [other.piece, piece, both];
            }
          }
          rows.get(row).push({ piece, box });
        }
      }
    }
  }

  const ownerOf = ({ part }) => part.control ?? part;
  const labels = (a, b) => a.element.closest("label")?.control === b.element;
  const areLayers = (a, b) => {
    const common = commonAncestor(a, b);
    return [...lineage(a, common), ...lineage(b, common)].some(isPopup);
  };
  const areOneThing = (a, b) =>
    (a.control && holds(a.control.element, b.element)) || (b.control && holds(b.control.element, a.element)) ||
    labels(a, b) || labels(b, a);

  const judge = (under, over, both, scene) => {
    const above = partsOver(under.part, pointIn(both), scene);
    if (!above?.some((part) => holds(over.part.element, part.element))) return null;
    const common = commonAncestor(under.part, over.part);
    const isPlaced = lineage(over.part, common).some(isOutOfFlow);
    if (under.type === "text" && over.type === "text" && !above.some(isOpaque)) return "text-on-text";
    if (isPlaced || !isOpaque(over.part) || under.type === "image") return null;
    return under.type === "text" || areaOf(both) > areaOf(under.part.box) / 4 ? "covered" : null;
  };

  checks.overlap = (scene) => {
    const faults = [];
    for (const [a, b, both] of collisions(scene.content)) {
      if (areOneThing(a.part, b.part) || areLayers(a.part, b.part)) continue;
      if (isDecoration(a.part) || isDecoration(b.part)) continue;
      for (const [under, over] of [[a, b], [b, a]]) {
        const kind = judge(under, over, both, scene);
        if (!kind) continue;
        const [victim, intruder] = [ownerOf(under).element, ownerOf(over).element];
        faults.push({
          element: victim,
          kind: "overlap",
          template: `${templateOf(victim)} under ${templateOf(intruder)}`,
          facts: { over: describe(intruder), isCovered: kind === "covered", isControl: Boolean(under.part.control) },
        });
      }
    }
    return { examined: scene.content.length, faults };
  };
})();
