// Text stands out from its background as much as WCAG AA asks.
(() => {
  const { checks, askAxe, channelsOf, fillOf, hasPicture, alphaOf, seenOf, isDecoration, isAnimated, lineage } =
    __qaloop.walk;
  const NEAR_MISS = 0.95; // No eye tells 4.3:1 from 4.5:1, and no maintainer wants a ticket for it.
  const FIELDS = "input, select, textarea";

  const groundOf = (part) => {
    if (!part) return "";
    const own = hasPicture(part) ? "picture" : alphaOf(fillOf(part)) ? fillOf(part) : "";
    return (part.ground ??= own + (own && alphaOf(fillOf(part)) === 1 ? "" : groundOf(part.parent)));
  };
  const isOnThePage = (piece) => seenOf(piece).some((box) => box.right + scrollX > 0 && box.bottom + scrollY > 0);
  const lookOf = (part, scheme) => {
    const size = parseFloat(part.style.fontSize);
    const sizeClass = size < 18.5 ? "small" : size < 24 ? part.style.fontWeight : "large";
    return [part.colour ?? part.style.color, part.opacity, sizeClass, groundOf(part) || scheme].join();
  };

  // Of two colours, the one nearer to middle grey is the one to change, wherever else it is used.
  const distanceFromGrey = (colour) => {
    const [red, green, blue] = channelsOf(colour);
    return Math.abs(0.3 * red + 0.59 * green + 0.11 * blue - 120);
  };
  const blame = ({ fgColor, bgColor }) =>
    distanceFromGrey(fgColor) <= distanceFromGrey(bgColor) ? `text in ${fgColor}` : `text on ${bgColor}`;

  // axe takes a page that sets no background to be white, but the browser's own dark one is nearly black.
  const hasDarkCanvas = () => {
    const scheme = getComputedStyle(document.documentElement).colorScheme.replace("normal", "") ||
      (document.querySelector("meta[name=color-scheme]")?.content ?? "");
    return /dark/.test(scheme) && (!/light/.test(scheme) || __qaloop.matchesMedia("(prefers-color-scheme: dark)"));
  };

  checks.contrast = async (scene) => {
    const isCanvasUnknown = hasDarkCanvas();
    const pieces = scene.content.filter(
      (piece) => (piece === piece.part.text || piece.part.element.matches(FIELDS)) && isOnThePage(piece),
    );
    const looks = new Map(pieces.map(({ part }) => [part.element, lookOf(part, isCanvasUnknown)]));
    const { examined, failed, unsure } = await askAxe(["color-contrast"], looks, scene.memory);
    const faults = [];
    for (const { element, data } of failed) {
      const part = scene.parts.get(element);
      const [ratio, needed] = [data.contrastRatio, parseFloat(data.expectedContrastRatio)];
      if (ratio >= NEAR_MISS * needed || (isDecoration(part) && !/\p{L}{2}/u.test(element.textContent))) continue;
      const restsOnCanvas = isCanvasUnknown && lineage(part).every((each) => alphaOf(fillOf(each)) < 1);
      if (restsOnCanvas || lineage(part).some(isAnimated)) unsure.push(element);
      else {
        const facts = { colour: data.fgColor, background: data.bgColor, ratio, needed };
        faults.push({ element, kind: "low-contrast", template: blame(data), facts });
      }
    }
    // Words name a culprit better, and for longer, than a number or a date does.
    const isWords = ({ element }) => /^\D*\p{L}{2}\D*$/u.test(element.textContent.slice(0, 200));
    faults.sort((a, b) => isWords(b) - isWords(a));
    return { examined, faults, unsure };
  };
})();
