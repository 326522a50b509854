// One reading of the layout: a tree of the parts that are drawn, and the content that a user needs from them.
//
// A part is {element, style, box, parent, children, holder, control, anchor}. Its holder is the nearest part
// whose scrolling and clipping apply to it; its anchor is the fixed part, if any, that pins it to the window.
// A piece of content is {part, type, boxes}: text, control or image.
(() => {
  const { plain, widthOf, heightOf, alphaOf, FAINTEST, generatedLine, everyElement } = __qaloop.walk;
  const CONTROLS =
    "a[href], button, input, select, textarea, summary, [role=button], [role=link], [role=tab], " +
    "[role=checkbox], [role=radio], [role=switch], [role=menuitem]";
  const IMAGES = new Set(["img", "svg", "canvas", "video", "iframe", "object", "embed"]);
  const CLOSED = new Set([...IMAGES, "select", "textarea", "math"]); // They lay out their own insides.
  const SMALLEST = 3; // A box of a pixel or two is the usual way to keep text for screen readers alone.

  const childNodesOf = (element) => {
    if (element.localName === "details" && !element.open) return element.querySelectorAll(":scope > summary");
    const assigned = element.localName === "slot" ? element.assignedNodes() : [];
    return assigned.length ? assigned : (element.shadowRoot ?? element).childNodes;
  };
  const holdsFixed = (part) =>
    (part.holdsFixed ??=
      ["transform", "translate", "filter", "backdropFilter"].some((name) => part.style[name] !== "none") ||
      part.style.willChange.includes("transform") ||
      /paint|layout|strict|content/.test(part.style.contain));
  const rootOf = (part) => (part?.parent ? rootOf(part.parent) : part);
  const holderOf = ({ parent, position, element }) => {
    if (position !== "absolute" && position !== "fixed") return parent;
    let holder = element.matches(":modal, :popover-open") ? null : parent;
    while (holder && !(position === "absolute" && holder.position !== "static") && !holdsFixed(holder)) {
      holder = holder.parent;
    }
    return holder ?? (position === "fixed" ? null : rootOf(parent));
  };

  const isConcealed = ({ style, box, position, clips }) =>
    style.contentVisibility === "hidden" ||
    (clips && (widthOf(box) < SMALLEST || heightOf(box) < SMALLEST)) ||
    (position !== "static" && style.clip !== "auto") ||
    /^inset\(.*\b(50|100)%|^circle\(0/.test(style.clipPath);
  // A script put it there for the window as it was then; opened at this size it would lie elsewhere.
  const isLeftOver = ({ element, position }, memory) =>
    (position === "absolute" || position === "fixed") &&
    memory.size !== `${innerWidth} ${innerHeight}` &&
    /\d\d(\.\d+)?px/.test(element.style.left + element.style.transform) &&
    element.parentElement === document.body;

  // The root's overflow, or else the body's, belongs to the window.
  const ownerOfWindowOverflow = () =>
    (getComputedStyle(document.documentElement).overflow === "visible" && document.body) || document.documentElement;

  __qaloop.walk.readScene = (memory) => {
    const [parts, content, faded] = [new Map(), [], []];
    const range = document.createRange();
    const windowOwner = ownerOfWindowOverflow();
    const writers = new Set(everyElement(memory.writers, memory));

    const linesOf = (node) => {
      range.selectNodeContents(node);
      return [...range.getClientRects()].filter((line) => line.width >= SMALLEST && line.height >= SMALLEST).map(plain);
    };
    const addContentOf = (part) => {
      const { element, box, display } = part;
      const type = part.control === part ? "control" : IMAGES.has(element.localName) ? "image" : null;
      if (type && widthOf(box) >= SMALLEST && heightOf(box) >= SMALLEST) {
        content.push({ part, type, boxes: display === "inline" ? [...element.getClientRects()].map(plain) : [box] });
      }
      for (const pseudo of writers.has(element) ? ["::before", "::after"] : []) {
        const line = generatedLine(part, pseudo);
        if (line) content.push({ part, type: "text", boxes: [line.box], generated: line.text });
      }
    };

    const visit = (element, parent) => {
      const style = getComputedStyle(element);
      const { display, position } = style;
      if (display === "none") return;
      const clips =
        style.overflow !== "visible" && element !== windowOwner && !/^(inline|contents|table-row.*)$/.test(display);
      const box = plain(element.getBoundingClientRect());
      const opacity = style.opacity * (parent?.opacity ?? 1);
      const part = { element, style, display, position, clips, box, opacity, parent, children: [] };
      if (parent && (isConcealed(part) || isLeftOver(part, memory))) return;
      part.holder = holderOf(part);
      part.anchor = part.holder ? part.holder.anchor : parent && part;
      part.control = element.matches(CONTROLS) ? part : parent?.control;
      part.isShown = style.visibility === "visible";
      if (parent && opacity < FAINTEST) return void faded.push(part);
      parts.set(element, part);
      parent?.children.push(part);

      if (part.isShown) addContentOf(part);
      if (CLOSED.has(element.localName)) return;
      for (const node of childNodesOf(element)) {
        if (node.nodeType === Node.ELEMENT_NODE) visit(node, part);
        else if (node.nodeType === Node.TEXT_NODE && part.isShown && /\S/.test(node.data)) {
          const lines = linesOf(node);
          if (!lines.length || alphaOf((part.colour ??= style.color)) < FAINTEST) continue;
          if (!part.text) content.push((part.text = { part, type: "text", boxes: [], words: "" }));
          part.text.boxes.push(...lines);
          part.text.words += node.data;
        }
      }
    };

    visit(document.documentElement, null);
    for (const { part } of content) {
      for (let each = part; each; each = each.parent) each.pieces = (each.pieces ?? 0) + 1;
    }
    const scroller = document.scrollingElement ?? document.documentElement;
    const window = { left: 0, top: 0, right: scroller.clientWidth, bottom: innerHeight };
    const isRightToLeft = getComputedStyle(document.body ?? scroller).direction === "rtl";
    const windowStyle = getComputedStyle(windowOwner);
    return { parts, content, faded, memory, scroller, window, windowStyle, isRightToLeft };
  };
})();
