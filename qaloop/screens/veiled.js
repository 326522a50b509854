// Those of the given refs that lie behind a layer over the whole window, such as the shade of a welcome.
(refs) => {
  const { hitAt, holds, parentOf, elementOfRef } = __qaloop;
  const EDGES = [[0.02, 0.02], [0.5, 0.02], [0.98, 0.02], [0.02, 0.5], [0.98, 0.5], [0.02, 0.98], [0.5, 0.98], [0.98, 0.98]];
  const FEWEST_HITS = 5; // The dialog itself may stand at an edge.
  if (window !== top) return [];

  const hits = EDGES.map(([x, y]) => hitAt(x * innerWidth, y * innerHeight));
  const veil = hits.find((hit) => hits.filter((other) => other === hit).length >= FEWEST_HITS);
  if (!veil || !/fixed|absolute/.test(getComputedStyle(veil).position)) return [];

  // What is scrolled out of sight lies where the box around it does.
  const isBehind = (element) => {
    for (let node = element; node; node = parentOf(node)) {
      if (holds(node, veil)) return node !== element && node !== veil;
      const { left, top, width, height } = node.getBoundingClientRect();
      const stack = node.getRootNode().elementsFromPoint(left + width / 2, top + height / 2);
      const own = stack.findIndex((each) => holds(node, each));
      if (own >= 0) return stack.slice(0, own).some((each) => holds(each, veil));
    }
    return false;
  };
  return refs.filter((ref) => elementOfRef(ref) && isBehind(elementOfRef(ref)));
}
