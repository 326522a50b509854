// What the style sheets say: where the layout changes, and which elements get text from CSS.
(() => {
  const EM = 16; // Media queries ignore the page's own font size.
  const LENGTH = String.raw`([\d.]+)(px|r?em)`;
  const WIDTH_FIRST = new RegExp(String.raw`(min-|max-)?(?:device-)?width\s*(:|[<>]=?)\s*${LENGTH}`, "g");
  const LENGTH_FIRST = new RegExp(String.raw`${LENGTH}\s*([<>]=?)\s*width`, "g");
  const GENERATED = /::?(before|after)\b/g;

  const rulesOf = (holder) => {
    try {
      return (holder.styleSheet ?? holder).cssRules ?? [];
    } catch {
      return []; // Another origin's sheet cannot be read.
    }
  };
  function* rulesWithin(holder) {
    for (const rule of rulesOf(holder)) {
      yield rule;
      yield* rulesWithin(rule);
    }
  }
  const shadowRootsIn = (root) =>
    [...root.querySelectorAll("*")].flatMap(({ shadowRoot }) =>
      shadowRoot ? [shadowRoot, ...shadowRootsIn(shadowRoot)] : [],
    );

  // The first whole width on the wider side of each comparison.
  const breakpointsIn = (query) => {
    const firstOf = (number, unit, isExactWidthAbove) => {
      const pixels = number * (unit === "px" ? 1 : EM);
      return isExactWidthAbove ? Math.ceil(pixels) : Math.floor(pixels) + 1;
    };
    return [
      ...[...query.matchAll(WIDTH_FIRST)].map(([, bound, sign, number, unit]) =>
        firstOf(number, unit, bound === "min-" || sign === ">=" || sign === "<"),
      ),
      ...[...query.matchAll(LENGTH_FIRST)].map(([, number, unit, sign]) =>
        firstOf(number, unit, sign === "<=" || sign === ">"),
      ),
    ];
  };
  const isUsed = (holder, root) => {
    for (const rule of rulesWithin(holder)) {
      const selector = rule.selectorText?.replace(GENERATED, "");
      if (rule instanceof CSSNestedDeclarations || /&|:host|::slotted/.test(selector ?? "")) return true;
      try {
        if (selector && root.querySelector(selector)) return true;
      } catch {
        return true; // It named nothing but a pseudo-element.
      }
    }
    return !rulesOf(holder).length;
  };
  const writesText = ({ style, selectorText }) =>
    selectorText?.match(GENERATED) && /\p{L}{2}.*"|attr\(|var\(/u.test(style.content);

  const readSheets = () => {
    const roots = [document, ...shadowRootsIn(document)];
    const [breakpoints, writers] = [new Set([...__qaloop.mediaQueries].flatMap(breakpointsIn)), new Set()];
    for (const root of roots) {
      for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) {
        for (const holder of [sheet, ...rulesWithin(sheet)]) {
          if (writesText(holder)) writers.add(holder.selectorText.replace(GENERATED, ""));
          const widths = holder.media ? breakpointsIn(holder.media.mediaText) : [];
          if (widths.some((width) => !breakpoints.has(width)) && isUsed(holder, root)) {
            widths.forEach((width) => breakpoints.add(width));
          }
        }
      }
    }
    // `:is` forgives a selector that is no longer valid without its pseudo-element.
    return { roots, breakpoints: [...breakpoints].sort((a, b) => a - b), writers: `:is(${[...writers]})` };
  };

  // What is learnt at one width is kept for the others of the same sweep, and no longer.
  let kept = {};
  const memoryOf = (sweepId) => {
    if (!sweepId || kept.sweepId !== sweepId) {
      kept = { sweepId, size: `${innerWidth} ${innerHeight}`, ...readSheets() };
    }
    return kept;
  };
  const everyElement = (selector, memory) => memory.roots.flatMap((root) => [...root.querySelectorAll(selector)]);

  Object.assign(__qaloop.walk, { memoryOf, everyElement });
})();
