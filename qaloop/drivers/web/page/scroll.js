// Bringing things into view with no pointer, and telling when that is not enough.
(q) => {
  q.scrollPage = (left, top) => {
    const before = [scrollX, scrollY].join();
    const isLocked = [document.documentElement, document.body].some(
      (each) => getComputedStyle(each).overflowY === "hidden",
    );
    if (!isLocked) window.scrollBy({ left, top, behavior: "instant" });
    return [scrollX, scrollY].join() !== before;
  };

  q.isTransparent = (id) => q.elementOf(id)?.checkVisibility({ opacityProperty: true }) === false;

  // The middle of what the pointer rests on, or null.
  q.hoveredPoint = () => {
    const box = [...document.querySelectorAll("body :hover")].pop()?.getBoundingClientRect();
    return box ? [box.left + box.width / 2, box.top + box.height / 2] : null;
  };

  // Scrolls as a person could: only the page and vertical scrollers, never a box that clips its content.
  q.reveal = (id) => {
    const element = q.elementOf(id);
    const centre = (scroller, top, height) => {
      const box = element.getBoundingClientRect();
      if (box.top < top || box.bottom > top + height) {
        scroller.scrollBy({ top: box.top - top - Math.max(0, height - box.height) / 2, behavior: "instant" });
      }
    };
    if (!element) return;
    for (let node = q.parentOf(element); node; node = q.parentOf(node)) {
      if (/auto|scroll/.test(getComputedStyle(node).overflowY) && node !== document.scrollingElement) {
        centre(node, node.getBoundingClientRect().top, node.clientHeight);
      }
    }
    centre(window, 0, innerHeight);
  };
};
