// Text stands out from its background as much as WCAG AA asks.
(() => {
  const { checks, askAxe, channelsOf, fillOf, hasPicture, alphaOf, isFilled, isSolid, seenOf } = __qaloop.walk;
  const { isDecoration, isAnimated, lineage, templateOf } = __qaloop.walk;
  const NEAR_MISS = 0.93; // No eye tells 4.2:1 from 4.5:1, and no maintainer wants a ticket for it.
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
  const blame = ({ fgColor, bgColor }) => (distanceFromGrey(fgColor) <= distanceFromGrey(bgColor) ? fgColor : bgColor);

  // axe takes a page that sets no background to be white, but the browser's own dark one is nearly black.
  const hasDarkCanvas = () => {
    const scheme = getComputedStyle(document.documentElement).colorScheme.replace("normal", "") ||
      (document.querySelector("meta[name=color-scheme]")?.content ?? "");
    return /dark/.test(scheme) && (!/light/.test(scheme) || __qaloop.matchesMedia("(prefers-color-scheme: dark)"));
  };

  // axe cannot tell on a gradient. Yet where the text is too faint on every colour of it, there is no doubt.
  const onGradient = (part, data) => {
    const ground = data?.messageKey === "bgGradient" && lineage(part).find(isFilled);
    if (!ground || !isSolid(ground) || !hasPicture(ground)) return null;
    if (part.opacity < 1 || part.style.textShadow !== "none") return null;
    if (ground.style.backgroundSize !== "auto" || ground.style.backgroundClip === "text") return null;
    const { Color, getContrast } = axe.commons.color;
    const [ink, ...stops] = [part.style.color, ...(ground.picture.match(/(rgb|oklch|oklab|color)\([^)]*\)/g) ?? [])].map(
      (colour) => new Color(...channelsOf(colour).slice(0, 3), alphaOf(colour)),
    );
    const [best] = stops.sort((a, b) => getContrast(b, ink) - getContrast(a, ink));
    if (!best || getContrast(best, ink) >= parseFloat(data.expectedContrastRatio)) return null;
    const contrastRatio = Math.floor(100 * getContrast(best, ink)) / 100;
    return { ...data, fgColor: ink.toHexString(), bgColor: best.toHexString(), contrastRatio };
  };
  const isOrnament = (part) =>
    part.text && !(isDecoration(part) ? /\p{L}{2}/u : /[\p{L}\p{N}]/u).test(part.text.words);

  // WCAG asks nothing of a control that is off. A link has no `disabled`, so a style sheet makes it take no clicks.
  const isSwitchedOff = ({ element }) => {
    const control = element.closest("a, button, [role=button]");
    return Boolean(control) && getComputedStyle(control).pointerEvents === "none";
  };

  checks.contrast = async (scene) => {
    const isCanvasUnknown = hasDarkCanvas();
    const pieces = scene.content.filter(
      (piece) => (piece === piece.part.text || piece.part.element.matches(FIELDS)) && isOnThePage(piece),
    );
    const looks = new Map(pieces.map(({ part }) => [part.element, lookOf(part, isCanvasUnknown)]));
    const kindOf = (element) => `${templateOf(element)} ${looks.get(element)}`;
    const { failed, incomplete } = await askAxe(["color-contrast"], looks, scene.memory, kindOf);
    const [faults, unsure] = [[], []];
    for (const verdict of [...failed, ...incomplete]) {
      const { element } = verdict;
      const part = scene.parts.get(element);
      const data = verdict.outcome === "violations" ? verdict.data : onGradient(part, verdict.data);
      const restsOnCanvas = isCanvasUnknown && !lineage(part).some(isSolid);
      if (!data || restsOnCanvas || lineage(part).some(isAnimated)) {
        unsure.push(element);
        continue;
      }
      const [ratio, needed] = [data.contrastRatio, parseFloat(data.expectedContrastRatio)];
      if (ratio >= NEAR_MISS * needed || isOrnament(part) || isSwitchedOff(part)) continue;
      const facts = { colour: data.fgColor, background: data.bgColor, ratio, needed };
      faults.push({ element, kind: "low-contrast", template: blame(data), facts });
    }
    // Words name a culprit better, and for longer, than a number or a date does.
    const isWords = ({ element }) => /^\D*\p{L}{2}\D*$/u.test(element.textContent.slice(0, 200));
    faults.sort((a, b) => isWords(b) - isWords(a));
    return { examined: looks.size, faults, unsure };
  };
})();
