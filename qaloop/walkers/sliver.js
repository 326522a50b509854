// How the boxes of each part are arranged, to be compared with their arrangement at other widths.
(sweepId) => {
  const { memoryOf, readScene, rowsOf, widthOf, suspectOf, templateOf, ownerOf } = __qaloop.walk;
  const scene = readScene(memoryOf(sweepId));
  const isOnThePage = ({ box }) => box.right > 0 && box.left < innerWidth && widthOf(box) > 0;
  const firstPieces = new Map();
  for (const piece of scene.content) {
    for (let part = piece.part; part && !firstPieces.has(part); part = part.parent) firstPieces.set(part, piece);
  }
  const [arrangements, places] = [{}, new Map()];
  for (const part of scene.parts.values()) {
    const blocks = part.children.filter((child) => child.pieces && child.display !== "inline" && isOnThePage(child));
    if (!blocks.length || part.children.length < 2 && part.element.childElementCount < 2) continue;
    const { element } = ownerOf(firstPieces.get(blocks[0]));
    arrangements[__qaloop.idOf(part.element)] = {
      rows: rowsOf(blocks).map((row) => row.map((child) => __qaloop.idOf(child.element))),
      suspect: suspectOf({ element, kind: "sliver", template: templateOf(part.element) }, places),
    };
  }
  return JSON.stringify(arrangements);
}
