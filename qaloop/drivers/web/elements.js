// Gives each element an id that no other element, in any document, ever has.
(() => {
  const documentId = Math.random().toString(36).slice(2, 10);
  const ids = new WeakMap();
  const elements = new Map();

  const idOf = (element) => {
    if (!ids.has(element)) {
      const id = `${documentId}:${elements.size}`;
      ids.set(element, id);
      elements.set(id, new WeakRef(element));
    }
    return ids.get(element);
  };
  const elementOf = (id) => {
    const element = elements.get(id)?.deref();
    return element?.isConnected ? element : null;
  };

  Object.defineProperty(window, "__qaloop", { value: { idOf, elementOf } });
})();
