// Ids for elements, and the tree as it is drawn: through slots and shadow roots, closed ones too.
(q) => {
  const { parse, stringify } = JSON;
  const documentId = crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
  const ids = new WeakMap();
  const elements = new Map();

  q.answer = async (request) => {
    const [name, ...given] = parse(request);
    return stringify((await q[name](...given)) ?? null, function (key) {
      return this[key]; // Passes over the toJSON that old libraries put on arrays.
    });
  };

  // No other element, in any document, ever has the same id.
  q.idOf = (element) => {
    if (!ids.has(element)) {
      const id = `${documentId}:${elements.size}`;
      ids.set(element, id);
      elements.set(id, new WeakRef(element));
    }
    return ids.get(element);
  };
  q.isLive = (element) => Boolean(element?.isConnected) && element.ownerDocument === document;
  q.elementOf = (id) => {
    const element = elements.get(id)?.deref();
    return q.isLive(element) ? element : null;
  };
  q.has = (id) => Boolean(q.elementOf(id));

  const libraries = new Set();
  q.lacks = (paths) => paths.filter((path) => !libraries.has(path) && libraries.add(path));

  const closedRoots = new WeakMap();
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    closedRoots.set(this, root);
    q.onShadowRoot(root);
    return root;
  };
  q.shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element);
  q.parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
  q.childrenOf = (element) => {
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return assigned.length ? assigned : (q.shadowOf(element) ?? element).childNodes;
  };
  q.closest = (start, fits) => {
    let node = start;
    while (node && !fits(node)) node = q.parentOf(node);
    return node;
  };
  q.holds = (outer, inner) => Boolean(q.closest(inner, (node) => node === outer));
  q.elementsIn = (scope, found = []) => {
    if (scope instanceof Element && q.shadowOf(scope)) q.elementsIn(q.shadowOf(scope), found);
    for (const element of scope.querySelectorAll("*")) {
      found.push(element);
      if (q.shadowOf(element)) q.elementsIn(q.shadowOf(element), found);
    }
    return found;
  };
  q.focused = () => {
    let element = document.activeElement;
    while (element && q.shadowOf(element)?.activeElement) element = q.shadowOf(element).activeElement;
    return element;
  };

  q.isVisible = (element) => {
    if (
      element instanceof HTMLOptionElement &&
      element.closest("select")?.matches(":not([multiple], [size])")
    ) {
      return false;
    }
    if (!element.checkVisibility({ visibilityProperty: true })) {
      if (getComputedStyle(element).display !== "contents") return false;
      return [...q.childrenOf(element)].some((child) =>
        child instanceof Element
          ? q.isVisible(child)
          : child instanceof Text && q.rectsOf(element).length > 0,
      );
    }
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0;
  };
  q.rectsOf = (element) => {
    const rects = [...element.getClientRects()];
    if (!rects.length) {
      const range = document.createRange();
      range.selectNodeContents(element);
      rects.push(...range.getClientRects());
    }
    return rects.filter((rect) => rect.width > 0 && rect.height > 0);
  };
  q.boundsOf = (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x, y, width, height].map(Math.round);
  };
  q.squeeze = (text) =>
    text
      .normalize() // An accent may be part of its letter, or follow it.
      .replace(/[\u200b\u00ad]/g, "")
      .replace(/\s+/g, " ")
      .trim();

  // The DOM does not say who listens, and a div with a click handler is a control all the same.
  const heard = new WeakMap();
  const { addEventListener } = EventTarget.prototype;
  q.listen = (target, types, listener, options = { capture: true, passive: true }) =>
    types.forEach((type) => addEventListener.call(target, type, listener, options));
  EventTarget.prototype.addEventListener = function (type) {
    addEventListener.apply(this, arguments);
    if (this) heard.set(this, (heard.get(this) ?? new Set()).add(type));
  };
  q.listensFor = (target, types) => types.some((type) => target[`on${type}`] || heard.get(target)?.has(type));
};
