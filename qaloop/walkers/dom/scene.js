// One reading of the layout: a tree of the parts that are drawn, and the content that a user needs from them.
//
// A part is {element, style, box, parent, children, holder, control}. Its holder is the nearest part whose
// scrolling and clipping apply to it. A piece of content is {part, type, boxes}: text, control or image.
(() => {
  const { plain, widthOf, heightOf } = __qaloop.walk;
  const CONTROLS =
    "a[href], button, input, select, textarea, summary, [role=button], [role=link], [role=tab], " +
    "[role=checkbox], [role=switch], [role=menuitem]";
  const IMAGES = new Set(["img", "svg", "canvas", "video", "iframe", "object", "embed"]);
  const CLOSED = new Set([...IMAGES, "select", "textarea", "math"]); // They lay out their own insides.
  const FAINTEST = 0.1; // Anything more transparent is being hidden.
  const SMALLEST = 3; // A box of a pixel or two is the usual way to keep text for screen readers alone.

  const alphaOf = (colour) => Number(colour.match(/(?:^rgba\(.*,|\/) ([\d.e-]+)\)$/)?.[1] ?? 1);
  const childNodesOf = (element) => {
    if (element.localName === "details" && !element.open) return element.querySelectorAll(":scope > summary");
    const assigned = element.localName === "slot" ? element.assignedNodes() : [];
    return assigned.length ? assigned : (element.shadowRoot ?? element).childNodes;
  };
  const holdsFixed = ({ style }) =>
    style.transform !== "none" || style.translate !== "none" || style.filter !== "none" ||
    style.willChange.includes("transform") || /paint|layout|strict|content/.test(style.contain);
  const holderOf = (parent, position, element) => {
    if (position !== "absolute" && position !== "fixed") return parent;
    if (element.matches(":modal, :popover-open")) return null;
    let holder = parent;
    while (holder && !(position === "absolute" && holder.position !== "static") && !holdsFixed(holder)) {
      holder = holder.parent;
    }
    return holder ?? (position === "fixed" ? null : rootOf(parent));
  };
  const rootOf = (part) => (part?.parent ? rootOf(part.parent) : part);

  const isConcealed = ({ style, box, position, clips }) =>
    style.opacity < FAINTEST ||
    style.contentVisibility === "hidden" ||
    (clips && (widthOf(box) < SMALLEST || heightOf(box) < SMALLEST)) ||
    (position !== "static" && style.clip !== "auto") ||
    /^inset\((50|100)%|^circle\(0/.test(style.clipPath);

  // The root's overflow, or else the body's, belongs to the window.
  const ownerOfWindowOverflow = () =>
    getComputedStyle(document.documentElement).overflow === "visible" ? document.body : document.documentElement;

  __qaloop.walk.readScene = () => {
    const parts = new Map();
    const content = [];
    const range = document.createRange();
    const windowOwner = ownerOfWindowOverflow();

    const linesOf = (node) => {
      range.selectNodeContents(node);
      return [...range.getClientRects()].filter((line) => line.width >= SMALLEST && line.height >= SMALLEST).map(plain);
    };

    const visit = (element, parent) => {
      const style = getComputedStyle(element);
      const { display, position } = style;
      if (display === "none") return;
      const clips =
        style.overflow !== "visible" && element !== windowOwner && !/^(inline|contents|table-row.*)$/.test(display);
      const box = plain(element.getBoundingClientRect());
      const part = { element, style, display, position, clips, box, parent, children: [] };
      if (parent && isConcealed(part)) return;
      part.holder = holderOf(parent, position, element);
      part.isFixed = part.holder ? part.holder.isFixed : position === "fixed" || Boolean(parent);
      part.control = element.matches(CONTROLS) ? part : parent?.control;
      part.isShown = style.visibility === "visible";
      parts.set(element, part);
      parent?.children.push(part);

      const type = part.control === part ? "control" : IMAGES.has(element.localName) ? "image" : null;
      if (type && part.isShown && widthOf(box) >= SMALLEST && heightOf(box) >= SMALLEST) {
        content.push({ part, type, boxes: display === "inline" ? [...element.getClientRects()].map(plain) : [box] });
      }
      if (CLOSED.has(element.localName)) return;
      let text = null;
      for (const node of childNodesOf(element)) {
        if (node.nodeType === Node.ELEMENT_NODE) visit(node, part);
        else if (node.nodeType === Node.TEXT_NODE && part.isShown && /\S/.test(node.data)) {
          const lines = linesOf(node);
          if (!lines.length || alphaOf(style.color) < FAINTEST) continue;
          if (!text) content.push((text = { part, type: "text", boxes: [], nodes: [] }));
          text.boxes.push(...lines);
          text.nodes.push(node);
        }
      }
    };

    visit(document.documentElement, null);
    const root = document.documentElement;
    const scroller = document.scrollingElement ?? root;
    const window = { left: 0, top: 0, right: scroller.clientWidth, bottom: innerHeight };
    return { parts, content, window, windowStyle: getComputedStyle(windowOwner ?? root) };
  };
  __qaloop.walk.alphaOf = alphaOf;
})();
