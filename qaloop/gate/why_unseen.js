// For each element id that this frame knows: how the element is kept from its users, or "" if it is not.
(ids) => {
  const parentOf = (element) => element.parentElement ?? element.getRootNode().host;
  const lineOf = (element) => (element ? [element, ...lineOf(parentOf(element))] : []);
  const isClear = (colour) => /^rgba\(.*, 0(\.0\d*)?\)$/.test(colour);

  const whyUnseen = (element) => {
    const line = lineOf(element);
    const styles = line.map((each) => getComputedStyle(each));
    const [style] = styles;
    const box = element.getBoundingClientRect();
    const isScrolled = line.some((each) => each.scrollLeft || each.scrollTop);
    const isControl = element.matches("a[href], button, input, select, textarea, [tabindex]");
    const isClipped = (each) => /^(inset\((50|100)%|circle\(0)/.test(each.clipPath) || /^rect\(([01]px,? ?){4}\)/.test(each.clip);
    const isShut = (each, place) =>
      styles[place].overflow === "hidden" && styles[place].display !== "inline" && each !== document.body &&
      each !== document.documentElement && Math.min(each.clientWidth, each.clientHeight) <= 1 &&
      styles.slice(0, place).every((inner) => !/absolute|fixed/.test(inner.position));

    if (styles.reduce((opacity, each) => opacity * each.opacity, 1) < 0.1) return "transparent";
    if (Math.max(box.width, box.height) <= 2 || styles.some(isClipped) || line.some(isShut)) return "shrunk to nothing";
    if (!isScrolled && (box.right <= 0 || box.bottom <= 0)) return "moved off the page";
    if (element.innerText?.trim() && element.children.length === 0) {
      const isUnreadable = parseFloat(style.fontSize) < 4 || parseFloat(style.textIndent) < -500;
      if (isUnreadable || (isClear(style.color) && style.backgroundClip !== "text")) return "unreadable";
    }
    if (isControl && line.some((each) => each.inert || each.ariaHidden === "true")) return "hidden from screen readers";
    return element.matches(":disabled, [aria-disabled=true]") ? "disabled" : "";
  };

  const known = ids.map((id) => [id, __qaloop.elementOf(id)]).filter(([, element]) => element);
  return Object.fromEntries(known.map(([id, element]) => [id, whyUnseen(element)]));
}
