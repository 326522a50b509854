// Scrolls as a person could: only the page and vertical scrollers, never a box that clips its content.
(element) => {
  const centre = (scroller, top, height) => {
    const box = element.getBoundingClientRect();
    if (box.top < top || box.bottom > top + height) {
      scroller.scrollBy({ top: box.top - top - Math.max(0, height - box.height) / 2, behavior: "instant" });
    }
  };
  for (let node = element.parentElement; node; node = node.parentElement) {
    if (/auto|scroll/.test(getComputedStyle(node).overflowY) && node !== document.scrollingElement) {
      centre(node, node.getBoundingClientRect().top, node.clientHeight);
    }
  }
  centre(window, 0, innerHeight);
}
