// The signs that something is hidden, shortened or layered on purpose.
(() => {
  const { widthOf } = __qaloop.walk;
  const POPUPS =
    "dialog, [popover], [aria-modal], [role=dialog], [role=alertdialog], [role=menu], [role=listbox], " +
    "[role=tooltip], [role=alert], [role=status]";
  const SLIDING = /carousel|slider|slideshow|swiper|slick|marquee|ticker/i;

  // `part` and its ancestors, up to but without `outer`.
  const lineage = (part, outer = null) => {
    const parts = [];
    for (let each = part; each && each !== outer; each = each.parent) parts.push(each);
    return parts;
  };
  const commonAncestor = (a, b) => {
    const ancestors = new Set(lineage(a));
    return lineage(b).find((part) => ancestors.has(part));
  };
  const namesOf = ({ element }) =>
    ["class", "id", "aria-roledescription"].map((name) => element.getAttribute(name) ?? "").join(" ");

  const isOutOfFlow = ({ position }) => position === "absolute" || position === "fixed";
  const isMoved = ({ style }) =>
    !["none", "matrix(1, 0, 0, 1, 0, 0)"].includes(style.transform) || style.translate !== "none";
  const isAnimated = ({ style, element }) =>
    style.animationName !== "none" && element.getAnimations().some((each) => each.playState === "running");
  const isDecoration = ({ element }) => Boolean(element.closest("[aria-hidden=true], [inert]"));
  const isPopup = (part) =>
    part.position === "fixed" ||
    part.position === "sticky" ||
    (isOutOfFlow(part) && (part.element.matches(POPUPS) || part.style.boxShadow !== "none"));

  const isTruncated = ({ style }, axis) =>
    style.maskImage !== "none" ||
    style.webkitLineClamp !== "none" ||
    (axis === "x" && style.textOverflow !== "clip");
  // A track of slides or pages behind a window that shows one at a time.
  const slidesWithin = (part, clipper) =>
    [...lineage(part, clipper), clipper].some((each) => SLIDING.test(namesOf(each))) ||
    lineage(part, clipper).some((each) => isMoved(each) || isAnimated(each)) ||
    lineage(part, clipper).some(
      ({ box, parent }) =>
        Math.abs(widthOf(box) - widthOf(clipper.box)) < 2 &&
        parent.children.some((other) => Math.abs(Math.abs(other.box.left - box.left) - widthOf(box)) < 2),
    );

  Object.assign(__qaloop.walk, {
    lineage, commonAncestor, namesOf, isOutOfFlow, isMoved, isAnimated, isDecoration, isPopup, isTruncated,
    slidesWithin,
  });
})();
