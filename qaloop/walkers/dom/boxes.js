// Rectangles, as plain {left, top, right, bottom} in the window's coordinates.
(() => {
  const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };
  const widthOf = (box) => box.right - box.left;
  const heightOf = (box) => box.bottom - box.top;
  const areaOf = (box) => Math.max(0, widthOf(box)) * Math.max(0, heightOf(box));
  const plain = ({ left, top, right, bottom }) => ({ left, top, right, bottom });
  const shared = (a, b) => ({
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  });
  const around = (boxes) =>
    boxes.reduce((a, b) => ({
      left: Math.min(a.left, b.left),
      top: Math.min(a.top, b.top),
      right: Math.max(a.right, b.right),
      bottom: Math.max(a.bottom, b.bottom),
    }));
  const pointIn = (box, across = 0.5, down = 0.5) => ({
    x: box.left + widthOf(box) * across,
    y: box.top + heightOf(box) * down,
  });
  // How far `box` reaches beyond each side of `limit`.
  const excessOf = (box, limit) => ({
    left: limit.left - box.left,
    top: limit.top - box.top,
    right: box.right - limit.right,
    bottom: box.bottom - limit.bottom,
  });

  __qaloop.walk = { checks: {}, EVERYWHERE, widthOf, heightOf, areaOf, plain, shared, around, pointIn, excessOf };
})();
