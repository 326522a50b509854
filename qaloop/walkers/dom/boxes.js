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

  const contains = (box, { x, y }) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
  const shareOf = (box, within) => areaOf(shared(box, within)) / areaOf(box);

  // Sorts things with a `box` into lines, in the order given.
  const rowsOf = (things) => {
    const rows = [];
    for (const thing of things) {
      const last = rows.at(-1)?.at(-1).box;
      const level = last && heightOf(shared(last, thing.box)) > Math.min(heightOf(last), heightOf(thing.box)) / 3;
      if (level) rows.at(-1).push(thing);
      else rows.push([thing]);
    }
    return rows;
  };

  __qaloop.walk = {
    checks: {}, EVERYWHERE, widthOf, heightOf, areaOf, plain, shared, around, pointIn, excessOf, contains, shareOf,
    rowsOf,
  };
})();
