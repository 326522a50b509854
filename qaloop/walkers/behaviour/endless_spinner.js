// Whatever in the window says that the app is still at work.
__qaloop.walk.spinners = () => {
  const { walk, elementsIn, isVisible, closest } = __qaloop;
  const BUSY = "[aria-busy=true], progress:indeterminate, [role=progressbar]:not([aria-valuenow], progress)";
  const NAMED = /spinner|loading|loader|skeleton|throbber/i;
  const WORDS = /^(loading|please wait|saving|fetching)\b[\p{L} ]{0,24}(…|\.\.\.)$|^loading$/iu;
  const SAMPLES = "pre, code, figure, [class*=example], [class*=preview]";
  const LABELS = "a, nav, label, option, th, td, h1, h2, h3, h4, h5, h6, li";

  const turnsForEver = (element) =>
    element
      .getAnimations({ subtree: true })
      .some((each) => each.playState === "running" && each.effect.getTiming().iterations === Infinity);
  const saysSo = (element) => {
    if (element.childElementCount || !WORDS.test(element.textContent.trim())) return false;
    return /[.…]$/.test(element.textContent.trim()) || !element.closest(LABELS);
  };
  const isNamed = (element) => NAMED.test(`${element.getAttribute("class")} ${element.id} ${element.ariaLabel}`);
  const isInSight = (element) => {
    const { left, top, right, bottom, width, height } = element.getBoundingClientRect();
    const isInWindow = right > 0 && bottom > 0 && left < innerWidth && top < innerHeight && width > 2 && height > 2;
    if (!isInWindow || !isVisible(element) || !element.checkVisibility({ opacityProperty: true })) return false;
    const hit = element
      .getRootNode()
      .elementFromPoint((left + right) / 2, Math.min((top + bottom) / 2, innerHeight - 1));
    return getComputedStyle(element).pointerEvents === "none" || __qaloop.holds(element, hit);
  };

  const all = elementsIn(document.body ?? document);
  const found = all.filter(
    (each) =>
      (each.matches(BUSY) || saysSo(each) || (isNamed(each) && turnsForEver(each))) &&
      isInSight(each) &&
      !closest(each, (outer) => outer.matches(SAMPLES)),
  );
  // A page that is about spinners shows them for good.
  const isOnShow = [...document.querySelectorAll("title, h1, h2")].some((each) =>
    /spinner|loader|skeleton|progress|style guide/i.test(each.textContent),
  );
  const suspects = (isOnShow ? [] : found.slice(0, 1)).map((element) =>
    walk.suspectOf(
      { element, kind: `endless ${walk.partOf(element)}`, template: walk.templateOf(element) },
      new Map(),
    ),
  );
  return { examined: all.length, suspects };
};
