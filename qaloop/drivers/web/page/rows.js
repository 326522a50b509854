// The repeated item that an element belongs to. Its text tells one "Delete" button from the next.
(q) => {
  const ITEMS = "li, tr, article, [role=row], [role=listitem], [role=treeitem]";
  const CELLS = "td, th, [role=cell], [role=gridcell]";
  const NOT_ITS_TEXT = "button, select, textarea, script, style, [role=button], [contenteditable]";
  const MAX_TEXTS = 8;

  q.hasTwin = (element) =>
    [element.previousElementSibling, element.nextElementSibling].some(
      (other) => other?.localName === element.localName && other.classList[0] === element.classList[0],
    );

  const collect = (element, texts) => {
    for (const child of q.childrenOf(element)) {
      if (texts.length >= MAX_TEXTS) break;
      if (child instanceof Text && child.data.trim()) texts.push(q.squeeze(child.data).slice(0, 80));
      else if (child instanceof Element && !child.matches(NOT_ITS_TEXT)) collect(child, texts);
    }
    return texts;
  };

  // `known` holds the answers for one reading of the page.
  q.rowOf = (element, known = new Map()) => {
    if (!element || element === document.body) return null;
    if (!known.has(element)) {
      const isItem =
        element.matches(ITEMS) || (q.hasTwin(element) && !element.matches(`${CELLS}, ${NOT_ITS_TEXT}`));
      const texts = isItem ? collect(element, []) : [];
      const headline = texts.find((text) => /\p{L}/u.test(text)) ?? texts[0];
      known.set(element, texts.length ? { element, texts, headline } : q.rowOf(q.parentOf(element), known));
    }
    return known.get(element);
  };
};
