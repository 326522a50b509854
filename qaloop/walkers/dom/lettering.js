// Text that has no node to measure, and fonts that are not there.
(() => {
  const ruler = new OffscreenCanvas(1, 1).getContext("2d");
  const SAMPLE = "mmmwwwiiilll 0123";
  const ICON_FONT = /icon|symbol|awesome|glyph/i;
  const FONT_SPREAD = 0.25; // Text in one font is seldom wider than in another by more than this share.

  const measure = (text, font) => {
    ruler.font = font;
    return ruler.measureText(text).width;
  };
  const lengthOf = (text, style) =>
    measure(text, `${style.fontStyle} ${style.fontWeight} ${style.fontSize} ${style.fontFamily}`);
  const sum = (style, ...names) => names.reduce((total, name) => total + (parseFloat(style[name]) || 0), 0);

  // The first line that `::before` or `::after` writes. The DOM gives no box for it, so it is worked out from
  // the style, for the two ways of placing it that leave no doubt: first in a block, or at set offsets.
  const generatedLine = (part, pseudo) => {
    const style = getComputedStyle(part.element, pseudo);
    const text = style.content.match(/^"(.*\p{L}{2}.*)"$/u)?.[1];
    const isPlain = style.transform === "none" && style.direction === "ltr" && /start|left/.test(style.textAlign);
    if (!text || !isPlain || style.visibility !== "visible" || style.opacity < 1) return null;
    const corner = (outer, x, y) => ({ x: outer.box.left + x, y: outer.box.top + y });
    let start;
    if (style.position === "absolute" && style.display !== "none" && part.position !== "static") {
      start = corner(part, sum(style, "left"), sum(style, "top"));
    } else if (pseudo === "::before" && style.display === "block" && style.position === "static") {
      if (part.display !== "block" || style.float !== "none") return null;
      start = corner(part, sum(part.style, "paddingLeft"), sum(part.style, "paddingTop"));
    } else return null;
    const left = start.x + part.element.clientLeft + sum(style, "marginLeft", "paddingLeft", "textIndent");
    const top = start.y + part.element.clientTop + sum(style, "marginTop", "paddingTop");
    const width = Math.min(lengthOf(text, style), sum(style, "width"));
    return { text, box: { left, top, right: left + width, bottom: top + 1.2 * sum(style, "fontSize") } };
  };

  const lacksFont = (family) =>
    ["monospace", "serif"].every(
      (fallback) => measure(SAMPLE, `40px ${family}, ${fallback}`) === measure(SAMPLE, `40px ${fallback}`),
    );
  // `share` is the part of its length by which the text does not fit.
  const fontCouldExplain = (element, share) => {
    const [family] = getComputedStyle(element).fontFamily.split(",");
    return (share < FONT_SPREAD || ICON_FONT.test(family)) && lacksFont(family);
  };

  Object.assign(__qaloop.walk, { lengthOf, generatedLine, fontCouldExplain });
})();
