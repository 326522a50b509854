// Nothing is drawn over text or a control, unless it is a layer by design.
(() => {
  const { checks, shared, shareOf, widthOf, heightOf, pointIn, seenOf, planeOf, pieceOf, ownerOf } = __qaloop.walk;
  const { isSolid, isFilled, isBoxed, isOpaqueIn, holds, stackAt, confirmer, partOf, templateOf } = __qaloop.walk;
  const { lineage, commonAncestor, isPopup, isRaised, isDecoration, isPlaced, isTurned, isDriven } = __qaloop.walk;
  const { describe, describeRegion, isOutOfFlow } = __qaloop.walk;
  const LEAST = { width: 4, height: 3 }; // Less is a touch, which no one notices.
  const ROW_HEIGHT = 64; // Boxes are compared only within a row of this height, which keeps the work linear.
  const FIELDS = "textarea, select, input:not([type=submit], [type=button], [type=checkbox], [type=radio])";

  const isNeeded = ({ type }) => type === "text" || type === "control";
  function* collisions(pieces) {
    const planes = new Map();
    for (const piece of pieces) {
      const rows = planes.get(planeOf(piece)) ?? planes.set(planeOf(piece), new Map()).get(planeOf(piece));
      for (const box of seenOf(piece)) {
        for (let row = Math.floor(box.top / ROW_HEIGHT); row * ROW_HEIGHT < box.bottom; row++) {
          if (!rows.has(row)) rows.set(row, []);
          for (const other of rows.get(row)) {
            if (other.box.left >= box.right || other.box.right <= box.left || other.piece === piece) continue;
            const both = shared(box, other.box);
            const isFirstRow = Math.floor(both.top / ROW_HEIGHT) === row;
            if (isFirstRow && widthOf(both) >= LEAST.width && heightOf(both) >= LEAST.height) {
              if (isNeeded(piece) || isNeeded(other.piece)) yield [other, { piece, box }, both];
            }
          }
          rows.get(row).push({ piece, box });
        }
      }
    }
  }

  const encloses = (outer, inner) => {
    let part = inner.part;
    while (part && part !== outer.part) part = part.parent;
    return Boolean(part) && (outer.type !== "text" || outer.part === inner.part);
  };
  const labels = (a, b) => a.part.element.closest("label")?.control === b.part.element;
  const areOneThing = (a, b) =>
    encloses(a, b) ||
    encloses(b, a) ||
    (a.words && a.words.trim() === b.words?.trim() && Math.abs(a.boxes[0].left - b.boxes[0].left) < 6) ||
    ((labels(a, b) || labels(b, a)) && [a, b].some(({ part }) => lineage(part).slice(0, 3).some(isPlaced)));

  // Which of the two the browser draws on top, and whether it hides the other there.
  const hitTest = (a, b, both, scene) => {
    const stack = stackAt(a.piece, pointIn(both), scene);
    const isIn = ({ branch, piece }, element) =>
      branch.length ? holds(branch.at(-1).element, element) : element === piece.part.element;
    const first = stack.findIndex((element) => isIn(a, element) || isIn(b, element));
    const partsOf = (elements) => elements.map((element) => scene.parts.get(element)).filter(Boolean);
    if (first < 0 || partsOf(stack.slice(0, first)).some(isFilled)) return null;
    const isFirstOnTop = isIn(a, stack[first]);
    const [over, under] = isFirstOnTop ? [a, b] : [b, a];
    const depth = stack.findIndex((element) => isIn(under, element));
    const above = stack.slice(first, depth < 0 ? undefined : depth).filter((element) => isIn(over, element));
    const hides = partsOf(above).some((part) => isOpaqueIn(part, both)) || above[0] instanceof SVGGeometryElement;
    return { isFirstOnTop, hides };
  };

  const textAreaOf = ({ box, style }) => ({
    ...box,
    left: box.left + parseFloat(style.paddingLeft),
    right: box.right - parseFloat(style.paddingRight),
  });
  const coversControl = (under, over, both) => {
    const { part } = under.piece;
    if (shareOf(over.box, under.box) > 0.9 && shareOf(under.box, over.box) < 0.5) return false; // An adornment.
    if (part.element.matches(FIELDS)) return widthOf(shared(both, textAreaOf(part))) >= 8 && heightOf(both) >= 8;
    if (isBoxed(part) && over.piece.type === "control") return Math.min(widthOf(both), heightOf(both)) >= 8;
    return shareOf(under.box, both) > 0.5 && (isBoxed(part) || part.pieces === 1);
  };
  // What a person would see: one thing "covers" the other, or "runs into" it.
  const verbFor = (under, over, both, hides) => {
    const [below, above] = [under.piece, over.piece];
    if (isDecoration(below.part)) return null;
    if (hides) {
      if (over.branch.some(isRaised)) return null;
      if (below.type === "text") return heightOf(both) >= heightOf(under.box) / 3 ? "covers" : null;
      return below.type === "control" && above.type !== "text" && coversControl(under, over, both) ? "covers" : null;
    }
    if (above.type !== "text" || isDecoration(above.part)) return null;
    if (below.type === "text") return "runs into";
    const isStraying = shareOf(over.box, both) < 0.9 && ![...under.branch, ...over.branch].some(isPlaced);
    const isThing = below.type === "control" ? isBoxed(below.part) : isOpaqueIn(below.part, both);
    return isStraying && below.type !== "surface" && isThing && heightOf(both) > heightOf(over.box) / 2 ? "runs into" : null;
  };

  // The place where two branches meet is the cause, whichever of their leaves happen to touch.
  const causeOf = (common, a, b) => {
    const [first, second] = [a, b].map(({ branch }) => (branch.at(-1) ?? common).element);
    const areItems = first.localName === second.localName && first.matches("td, th, tr, li, a, button");
    return templateOf(common.element) + (areItems ? "" : ` > ${[partOf(first), partOf(second)].sort().join(" + ")}`);
  };
  const faultOf = (under, over, both, verb, template) => {
    const [victim, intruder] = [ownerOf(under.piece), ownerOf(over.piece)];
    const isRegion = over.piece.type === "surface" && !intruder.control && intruder.pieces !== 1;
    return {
      element: victim.element,
      kind: "overlap",
      template,
      others: [intruder.element],
      misfits: [under, over]
        .filter(({ piece }) => piece.type === "text")
        .map(({ piece, box }) => [piece.part.element, widthOf(both) / widthOf(box)]),
      facts: {
        over: isRegion ? describeRegion(intruder.element, "panel") : describe(intruder.element),
        verb,
        isControl: Boolean(victim.control),
        rank: (victim.control ? 2 : 0) + (over.piece.type === "surface" ? 0 : 1),
      },
    };
  };

  checks.overlap = (scene) => {
    const content = scene.content.filter((piece) => !piece.generated);
    const surfaces = [...scene.parts.values()].filter(
      (part) => part.control !== part && part.display !== "inline" && part.parent?.parent && isSolid(part),
    );
    const [faults, confirm] = [[], confirmer()];
    for (const [one, other, both] of collisions([...content, ...surfaces.map(pieceOf)])) {
      if (areOneThing(one.piece, other.piece)) continue;
      const common = commonAncestor(one.piece.part, other.piece.part);
      const [a, b] = [one, other].map((side) => ({ ...side, branch: lineage(side.piece.part, common) }));
      const branches = [...a.branch, ...b.branch];
      if (branches.some((part) => isPopup(part, scene) || isTurned(part) || isDriven(part))) continue;
      if (common.control && branches.some(isOutOfFlow)) continue;
      const template = causeOf(common, a, b);
      const key = [template, ...[a, b].map(({ piece }) => piece.type + partOf(piece.part.element))].join();
      const hit = confirm(key, () => hitTest(a, b, both, scene));
      if (!hit) continue;
      const [over, under] = hit.isFirstOnTop ? [a, b] : [b, a];
      const verb = verbFor(under, over, both, hit.hides);
      if (verb) faults.push(faultOf(under, over, both, verb, template));
    }
    faults.sort((a, b) => b.facts.rank - a.facts.rank);
    return { examined: content.length, faults };
  };
})();
