// The images that were answered, but with something that is no picture.
__qaloop.walk.undrawnImages = async () => {
  const { walk, elementsIn, isVisible } = __qaloop;
  const images = elementsIn(document).filter(
    (each) => each.localName === "img" && each.currentSrc && isVisible(each),
  );
  const suspects = [];
  for (const element of images.filter((each) => each.complete && !each.naturalWidth)) {
    const address = new URL(element.currentSrc);
    const isOwn = address.origin === location.origin || address.protocol === "data:";
    if (
      isOwn &&
      (await element.decode().then(
        () => false,
        () => true,
      ))
    ) {
      const facts = { url: address.protocol === "data:" ? "Its inline data" : address.pathname + address.search };
      suspects.push(
        walk.suspectOf({ element, kind: "not-a-picture", template: walk.templateOf(element), facts }, new Map()),
      );
    }
  }
  return { examined: images.length, suspects };
};
