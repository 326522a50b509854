// What a part paints.
(() => {
  const { widthOf, heightOf } = __qaloop.walk;
  const OPAQUE = 0.85; // Text behind anything denser cannot be read.
  const FAINTEST = 0.1; // Anything more transparent is being hidden.
  const LETTER = 60; // The pixels that hide about one letter.
  const LEAST_STEP = 10; // Of 255. Two colours closer than this in each channel have no edge between them.

  const brush = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const known = new Map();
  // Painting it reads every CSS colour space alike.
  const channelsOf = (colour) => {
    if (!known.has(colour)) {
      brush.fillStyle = colour;
      brush.clearRect(0, 0, 1, 1);
      brush.fillRect(0, 0, 1, 1);
      known.set(colour, [...brush.getImageData(0, 0, 1, 1).data]);
    }
    return known.get(colour);
  };
  const alphaOf = (colour) => channelsOf(colour)[3] / 255;

  const fillOf = (part) => (part.fill ??= part.style.backgroundColor);
  const hasPicture = (part) => (part.picture ??= part.style.backgroundImage) !== "none";
  const isFilled = (part) => part.isShown && (alphaOf(fillOf(part)) >= FAINTEST || hasPicture(part));
  const isSolid = (part) =>
    part.isShown &&
    part.opacity >= OPAQUE &&
    (alphaOf(fillOf(part)) >= OPAQUE || (hasPicture(part) && /^linear-gradient(?!.*(rgba|\/))/.test(part.picture)));

  // A picture may be clear where it lies over something, so its own pixels are counted.
  const isPictureOpaqueIn = ({ element, box }, area) => {
    if (!element.naturalWidth) return false;
    const [width, height] = [widthOf(area), heightOf(area)].map((size) => Math.min(Math.ceil(size), 300));
    const canvas = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    canvas.drawImage(element, box.left - area.left, box.top - area.top, widthOf(box), heightOf(box));
    try {
      const { data } = canvas.getImageData(0, 0, width, height);
      const opaque = data.filter((value, index) => index % 4 === 3 && value / 255 >= OPAQUE).length;
      return opaque >= Math.min(LETTER, (width * height) / 2);
    } catch {
      return false; // It is another origin's.
    }
  };
  const isOpaqueIn = (part, area) =>
    isSolid(part) || (part.element.localName === "img" && part.opacity >= OPAQUE && isPictureOpaqueIn(part, area));

  const backdropOf = (part) => {
    if (!part) return [255, 255, 255];
    if (!part.backdrop) {
      const [fill, alpha] = [channelsOf(fillOf(part)), alphaOf(fillOf(part))];
      part.backdrop = backdropOf(part.parent).map((under, index) => fill[index] * alpha + under * (1 - alpha));
    }
    return part.backdrop;
  };
  const standsOut = (channels, from) => from.some((each, index) => Math.abs(each - channels[index]) >= LEAST_STEP);
  const hasBorder = (part, side) => {
    const colour = part.style.getPropertyValue(`border-${side}-color`);
    const width = parseFloat(part.style.getPropertyValue(`border-${side}-width`));
    return width > 0 && alphaOf(colour) >= FAINTEST && standsOut(channelsOf(colour), backdropOf(part.parent));
  };
  const hasEdge = (part, side) =>
    part.isShown && (standsOut(backdropOf(part), backdropOf(part.parent)) || hasBorder(part, side));
  const isBoxed = (part) => (part.isBoxed ??= ["left", "right", "top", "bottom"].every((side) => hasEdge(part, side)));

  Object.assign(__qaloop.walk, {
    FAINTEST, channelsOf, alphaOf, fillOf, hasPicture, isFilled, isSolid, isOpaqueIn, hasEdge, isBoxed,
  });
})();
