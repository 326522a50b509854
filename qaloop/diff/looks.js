// How each of the given refs looks, as the properties that a person would notice, and whether Tab skips it.
(refs) => {
  const { parentOf, elementOfRef } = __qaloop;
  const OF_TEXT = ["color", "font-size", "font-weight", "font-style", "text-decoration-line", "opacity"];
  const OF_BOXES = ["border-top-color", "border-top-width", "border-top-left-radius"];

  const grounds = new Map();
  const groundOf = (element) => {
    if (!(element instanceof Element)) return "none";
    if (!grounds.has(element)) {
      const own = getComputedStyle(element).backgroundColor;
      grounds.set(element, own === "rgba(0, 0, 0, 0)" ? groundOf(parentOf(element)) : own);
    }
    return grounds.get(element);
  };

  const looks = {};
  for (const ref of refs) {
    const element = elementOfRef(ref);
    if (!element) continue;
    const style = getComputedStyle(element);
    const names = [...OF_TEXT, ...(element.matches("button, input, select, textarea") ? OF_BOXES : [])];
    looks[ref] = {
      styles: [["background", groundOf(element)], ...names.map((name) => [name, style.getPropertyValue(name)])],
      is_skipped: element.tabIndex < 0 && element.matches("a[href], button, input, select, textarea"),
    };
  }
  return looks;
}
