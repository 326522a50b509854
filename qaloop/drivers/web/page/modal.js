// What a person cannot use just now: inert parts, and all that lies behind a modal dialog.
(q) => {
  const isLayer = (node) => /fixed|absolute/.test(getComputedStyle(node).position);
  const corners = () => [1, innerWidth - 2].flatMap((x) => [1, innerHeight - 2].map((y) => q.hitAt(x, y)));

  // A dialog that only says that it is modal may leave the page usable, as many a cookie banner does.
  const blocksThePage = (dialog) => {
    if (getComputedStyle(document.body).pointerEvents === "none") return true;
    const fills = (node) => {
      const { width, height } = node.getBoundingClientRect();
      return isLayer(node) && width >= 0.95 * innerWidth && height >= 0.95 * innerHeight;
    };
    const isBackdrop = (hit) => {
      const layer = hit && q.closest(hit, fills);
      return hit && (q.holds(dialog, hit) || (layer && (q.holds(layer, dialog) || !layer.innerText?.trim())));
    };
    return corners().filter(isBackdrop).length >= 3;
  };
  const isOnTop = (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const [top, bottom] = [Math.max(y, 0), Math.min(y + height, innerHeight)];
    const hits = [0.5, 0.1, 0.9].map((share) => q.hitAt(x + share * width, top + share * (bottom - top)));
    return hits.some((hit) => hit && q.holds(element, hit));
  };

  // The open modal dialog, and the lists and toasts that lie above it. Empty if there is none.
  const inFront = () => {
    const all = q.elementsIn(document);
    const native = all.filter((each) => each.localName === "dialog" && each.matches(":modal"));
    if (native.length) return [native.findLast(isOnTop) ?? native.at(-1)];
    const isOpen = (each) => each.getAttribute("aria-modal") === "true" && q.isVisible(each) && isOnTop(each);
    const dialog = all.findLast(isOpen);
    if (!dialog || !blocksThePage(dialog)) return [];
    const isApart = (each) => !q.holds(each, dialog) && !q.holds(dialog, each);
    return [
      dialog,
      ...all.filter((each) => isLayer(each) && q.isVisible(each) && isApart(each) && isOnTop(each)),
    ];
  };

  // Read once for many elements. An element that only `leadsTo` the front is no part of it.
  q.usability = () => {
    const front = inFront();
    const isInert = (node) => getComputedStyle(node).interactivity === "inert" || node.inert;
    const isInFront = (element) => {
      const nearest = q.closest(element, (node) => front.includes(node) || node.inert);
      return front.includes(nearest) || (!nearest && !front.length && !isInert(element));
    };
    return { front, isUsable: isInFront, leadsTo: (element) => front.some((each) => q.holds(element, each)) };
  };
};
