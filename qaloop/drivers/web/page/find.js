// From a target to the elements of this document that it names.
(q) => {
  const MAX_TEXT = 100_000;
  const fold = (text) => q.squeeze(text).toLowerCase();

  const contentOf = (element, known) => {
    if (!known.has(element)) {
      let text = element.matches("input[type=submit], input[type=button], input[type=reset]")
        ? element.value
        : "";
      if (element.localName === "br") text = " ";
      else if (!/^(script|style|noscript|head)$/.test(element.localName)) {
        for (const child of q.childrenOf(element)) {
          text +=
            child instanceof Element ? contentOf(child, known) : child instanceof Text ? child.data : "";
        }
      }
      known.set(element, text);
    }
    return known.get(element);
  };
  const drawnText = (element) => {
    const isShown =
      getComputedStyle(element).visibility === "visible" && !element.matches("details:not([open])");
    const parts = [...q.childrenOf(element)].map((child) => {
      if (!(child instanceof Element))
        return child instanceof Text && isShown ? child.data.replace(/\s+/g, " ") : "";
      const { display } = getComputedStyle(child);
      if (display !== "contents" && !child.checkVisibility()) return "";
      return /^(inline|contents)/.test(display) && child.localName !== "br"
        ? drawnText(child)
        : `\n${drawnText(child)}\n`;
    });
    return parts.join("");
  };
  // innerText knows nothing of shadow roots, and its letter case is the style sheet's, unlike a snapshot's.
  q.textOf = (element) => {
    if (element.matches("input[type=submit], input[type=button], input[type=reset]")) return element.value;
    const isComposed = (each) => q.shadowOf(each) || each instanceof HTMLSlotElement;
    const quick = element.innerText ?? element.textContent;
    const isAsWritten = quick.replace(/\s+/g, "") === element.textContent.replace(/\s+/g, "");
    if (isAsWritten && !isComposed(element) && !q.elementsIn(element).some(isComposed)) return quick;
    return element.localName === "textarea"
      ? ""
      : drawnText(element)
          .replace(/ *\n\s*/g, "\n")
          .trim();
  };

  // In a selector, "host > child" and "outer inner" may step into a shadow root.
  const fitsAcrossRoots = (element, selector) => {
    if (element.matches(selector)) return true;
    const flat = selector.replace(/\\.|"[^"]*"|'[^']*'|\([^()]*\)|\[[^\]]*\]/g, (part) =>
      "_".repeat(part.length),
    );
    const comma = flat.indexOf(",");
    if (comma >= 0)
      return [selector.slice(0, comma), selector.slice(comma + 1)].some((each) =>
        fitsAcrossRoots(element, each.trim()),
      );
    const last = flat.match(/^(.*[^\s>+~])\s*([\s>])\s*([^\s>+~]+)$/);
    if (!last || !element.matches(selector.slice(-last[3].length))) return false;
    const outer = selector.slice(0, last[1].length);
    for (let node = element; (node = node.parentElement ?? node.parentNode?.host);) {
      if (fitsAcrossRoots(node, outer)) return true;
      if (flat.slice(last[1].length, -last[3].length).includes(">")) break;
    }
    return false;
  };

  const byXpath = (xpath, scope) => {
    const path = scope !== document && xpath.startsWith("/") ? `.${xpath}` : xpath;
    const found = document.evaluate(path, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return [...Array(found.snapshotLength).keys()]
      .map((index) => found.snapshotItem(index))
      .filter((each) => each instanceof Element);
  };
  const isInTree = (element) => {
    const drawn = element.closest("select") ?? element;
    const isDrawn = drawn.checkVisibility({ visibilityProperty: true }) || q.isVisible(drawn);
    return isDrawn && !q.closest(element, (node) => node.getAttribute("aria-hidden") === "true");
  };
  const innermost = (elements) => {
    const outer = new Set();
    for (const element of elements) {
      for (let node = q.parentOf(element); node && !outer.has(node); node = q.parentOf(node)) outer.add(node);
    }
    return elements.filter((element) => !outer.has(element));
  };

  const matchesIn = (scope, target) => {
    const { role, name, text, test_id: testId, css, xpath } = target;
    const known = new Map();
    let found = xpath ? byXpath(xpath, scope) : q.elementsIn(scope);
    if (css) {
      const isInShadow = (element) => element.getRootNode() !== document;
      found = found.filter((each) =>
        isInShadow(each) ? fitsAcrossRoots(each, css.trim()) : each.matches(css),
      );
    }
    if (testId) found = found.filter((each) => each.getAttribute("data-testid") === testId);
    if (role)
      found = found.filter((each) => (q.roleOf(each) || "generic") === (role === "image" ? "img" : role));
    if (text) {
      // The source has no space between two cells; the screen has, and leaves out what is hidden.
      const [spaced, bare] = [fold(text), fold(text).replaceAll(" ", "")];
      found = found.filter((each) =>
        contentOf(each, known)
          .normalize()
          .replace(/[\s\u200b\u00ad]+/g, "")
          .toLowerCase()
          .includes(bare),
      );
      const reads = (each) =>
        fold(q.isVisible(each) ? q.textOf(each) : contentOf(each, known)).includes(spaced);
      found = (role || testId || css || xpath || name ? found : innermost(found)).filter(reads);
    }
    if (name && role) found = found.filter((each) => q.nameOf(each) === q.squeeze(name));
    else if (name) {
      const named = innermost(found.filter((each) => q.nameOf(each) === q.squeeze(name)));
      found = named.length
        ? named
        : innermost(found.filter((each) => q.squeeze(contentOf(each, known)) === q.squeeze(name)));
    }
    return role ? found.filter(isInTree) : found;
  };

  const unsorted = (target, scopes) => [...new Set(scopes.flatMap((scope) => matchesIn(scope, target)))];
  q.find = (target) => {
    const found = unsorted(target, target.within ? q.find(target.within) : [document]);
    const visible = found.filter(q.isVisible);
    const counted = visible.length ? visible : found;
    // As `chosen` in locating.py.
    const usable = counted.length > 1 ? counted.filter(q.usability().isUsable) : counted;
    if (target.nth === undefined) return usable.length ? usable : counted;
    const nth = counted[target.nth];
    return [usable.includes(nth) ? nth : (usable[target.nth] ?? nth)].filter(Boolean);
  };

  const isCell = (element) => /^((grid)?cell|(column|row)header)$/.test(q.roleOf(element));
  const cellsIn = (element) =>
    [...q.childrenOf(element)]
      .filter((child) => child instanceof Element)
      .flatMap((child) => (isCell(child) ? [child] : cellsIn(child)));
  const cellsOf = (element) => (q.roleOf(element) === "row" ? cellsIn(element).filter(q.isVisible) : []);

  q.describe = (element) => ({
    id: q.idOf(element),
    text: q.textOf(element).slice(0, MAX_TEXT),
    name: q.nameOf(element),
    cells: cellsOf(element).map((cell) => q.textOf(cell).slice(0, MAX_TEXT)),
    value: q.fieldValue(element),
    visible: q.isVisible(element),
    states: q.statesOf(element),
    bounds: q.boundsOf(element),
  });

  // Python applies `within` and `nth`, which span frames. `scopeIds` is null for the whole document.
  q.matches = (target, scopeIds) => {
    try {
      if (target.css) document.createDocumentFragment().querySelector(target.css);
      const elements = unsorted(target, scopeIds?.map(q.elementOf).filter(Boolean) ?? [document]);
      const { isUsable } = elements.length ? q.usability() : {};
      const found = elements.map((each) => ({ ...q.describe(each), isUsable: isUsable(each) }));
      // A closed list draws none of its options, but whoever asks for them by role means those on offer.
      return { found: target.role === "option" ? found.map((each) => ({ ...each, visible: true })) : found };
    } catch (error) {
      if (error.name !== "SyntaxError" && !target.xpath) throw error;
      return { invalid: error.message.split(": ").at(-1) };
    }
  };
  q.anyHolds = (outerIds, id) => outerIds.some((outer) => q.holds(q.elementOf(outer), q.elementOf(id)));
};
