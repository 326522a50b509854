// Whether a person can see the element that has the focus, and that it has it.
(() => {
  const { walk, elementOf, parentOf, holds } = __qaloop;
  const { shared, around, plain, widthOf, heightOf, templateOf, suspectOf, alphaOf } = walk;
  const SMALLEST = 2;
  const SLIVER = 0.2;
  // These take the focus so that keys work inside them. They are no controls.
  const PANES = "[role=tabpanel], dialog, [role=dialog], [role=alertdialog], [role=menu], main, canvas";
  const CARETS =
    "textarea, input:not([type=checkbox], [type=radio], [type=range], [type=file], [type=color], " +
    "[type=button], [type=submit], [type=reset], [type=image])";

  const isRoomy = (box) => widthOf(box) >= SMALLEST && heightOf(box) >= SMALLEST;
  const boxOf = (element) => {
    const boxes = [element, ...element.querySelectorAll("*")]
      .slice(0, 20)
      .map((each) => plain(each.getBoundingClientRect()));
    return isRoomy(boxes[0]) || !boxes.some(isRoomy) ? boxes[0] : around(boxes.filter(isRoomy));
  };
  // A drawer that is slid away may leave its last few pixels in the window, under its handle.
  const isInWindow = (box) => {
    const inside = shared(box, { left: 0, top: 0, right: innerWidth, bottom: innerHeight });
    return isRoomy(inside) && widthOf(inside) >= SLIVER * Math.min(widthOf(box), innerWidth);
  };

  // The element that hides `element`, which may be itself; null if it can be seen.
  const hiderOf = (element) => {
    let box = boxOf(element);
    let hider = null;
    let escapes = "";
    for (let node = element; node && node !== document.body; node = parentOf(node)) {
      const style = getComputedStyle(node);
      const own = plain(node.getBoundingClientRect());
      if (style.position !== "static" && escapes === "absolute") escapes = "";
      const clips =
        node !== element && !escapes && style.overflow !== "visible" && !/^(inline|contents)$/.test(style.display);
      const isClippedAway = /^rect\([01]px, [01]px/.test(style.clip) || /^inset\((50|100)%/.test(style.clipPath);
      if (style.opacity < 0.05 || isClippedAway || (clips && !isRoomy(shared(box, own)))) hider = node;
      else if (clips) box = shared(box, own);
      if (!isInWindow(box) && (node === element || (isRoomy(own) && !isInWindow(own)))) hider = node;
      if (/absolute|fixed/.test(style.position)) escapes ||= style.position;
      if (node.matches(":modal, :popover-open")) break;
    }
    return hider;
  };
  const isCovered = (element) => {
    const { x, y } = walk.pointIn(boxOf(element));
    const top = element.getRootNode().elementFromPoint(x, y);
    return Boolean(top) && !holds(element, top) && !holds(top, element);
  };
  const labelOf = (element) =>
    [...(element.labels ?? [])].find((label) => label.checkVisibility() && !hiderOf(label));
  const isCaretSized = (element) => {
    const { width } = element.getBoundingClientRect();
    return width < 10 && (width > 0 || element.matches(CARETS));
  };
  // An empty stop that catches the focus for a script, or the field behind an editor that draws itself.
  const isMachinery = (element) =>
    element.matches("div:empty:not([role], [aria-label]), span:empty:not([role], [aria-label])") ||
    (element.matches(CARETS) && !element.name && [element, parentOf(element)].some(isCaretSized));
  const reveal = (element) => element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });

  // One that outlives changes elsewhere on the page. It may find the element's copies too.
  const lastingSelector = (element, hider) => {
    const isNamed = element.id && !/\d/.test(element.id);
    const own = isNamed
      ? `#${CSS.escape(element.id)}`
      : hider === element
        ? templateOf(element)
        : `${templateOf(hider)} ${walk.partOf(element)}`;
    return CSS.supports(`selector(${own})`) && element.matches(own) ? own : "";
  };
  walk.unseenStops = (only) => {
    const stops = walk.stopsOf(only);
    const places = new Map();
    const suspects = walk.tour(stops, (element) => {
      reveal(element);
      const hider = !isMachinery(element) && hiderOf(element);
      // A hidden checkbox is seen through its label, and a hidden file field through its button.
      if (
        !hider ||
        labelOf(element) ||
        (hider === element && element.matches("input, select") && isInWindow(boxOf(element)))
      )
        return null;
      const suspect = suspectOf({ element, kind: "unseen", template: templateOf(hider) }, places);
      return { ...suspect, path: lastingSelector(element, hider) || suspect.path };
    });
    return { examined: stops.length, suspects };
  };
  walk.isUnseen = (id) => elementOf(id) && Boolean(hiderOf(elementOf(id)));
  walk.isInSight = (id) => {
    const element = elementOf(id);
    const shown = element && (labelOf(element) ?? element);
    return element && !hiderOf(shown) && !isCovered(shown);
  };

  const rulesIn = (sheet) => {
    try {
      return [...sheet.cssRules].flatMap((rule) => [
        rule,
        ...(rule.styleSheet || rule.cssRules ? rulesIn(rule.styleSheet ?? rule) : []),
      ]);
    } catch {
      return []; // A sheet from another origin.
    }
  };
  const removesOutline = ({ style, selectorText }) =>
    selectorText && (style.outlineStyle === "none" || style.outlineWidth === "0px" || style.all);
  const hasRing = (element) => {
    const { outlineStyle, outlineWidth, outlineColor } = getComputedStyle(element);
    return outlineStyle !== "none" && parseFloat(outlineWidth) > 0 && alphaOf(outlineColor) > 0;
  };
  // One rule that takes the ring from many controls is one bug, so the rule is the template.
  walk.ringlessStops = (only) => {
    const stops = walk.stopsOf(only);
    const rules = [...document.styleSheets].flatMap(rulesIn).filter(removesOutline);
    const places = new Map();
    const suspects = walk.tour(stops, (element) => {
      const showsCaret = element.matches(CARETS) || element.isContentEditable;
      const isBehindLabel = element.labels?.length && (reveal(element), hiderOf(element));
      if (showsCaret || isMachinery(element) || (hasRing(element) && !isBehindLabel)) return null;
      if (element.matches(PANES) || element.querySelector(":scope > [role=menu]")) return null;
      const rule = !isBehindLabel && rules.findLast(({ selectorText }) => element.matches(selectorText));
      const template = rule ? rule.selectorText.slice(0, 200) : templateOf(element);
      return suspectOf({ element, kind: "no-ring", template, facts: { copy: templateOf(element) } }, places);
    });
    return { examined: stops.length, suspects };
  };
})();
