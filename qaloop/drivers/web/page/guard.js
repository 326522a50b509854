// The page may change between aiming and pressing. A press that would land on another element is swallowed.
(q) => {
  const GESTURE = [
    "pointerdown",
    "mousedown",
    "pointerup",
    "mouseup",
    "click",
    "auxclick",
    "dblclick",
    "contextmenu",
  ];
  let press = null;

  const labelOf = (element) => [q.nameOf(element), ...(q.rowOf(element)?.texts ?? [])].join("\n");

  q.listen(
    window,
    GESTURE,
    (event) => {
      if (!press || !event.isTrusted) return;
      if (event.type === "pointerdown" && press.isOnTarget === undefined) {
        const matches = press.again ? q.find(press.again) : [];
        if (matches.length && !matches.includes(press.element)) press.element = matches[0];
        const isSame =
          q.isLive(press.element) && (press.again || q.rowOf(press.element)?.headline === press.headline);
        press.isOnTarget = Boolean(isSame) && q.reaches(q.hitAt(event.clientX, event.clientY), press.element);
        press.label = press.isOnTarget && labelOf(press.element);
      }
      if (event.type === "mouseup") press.wasRedrawn ??= press.outlivedPress && !q.isLive(press.element);
      if (press.isOnTarget === false) {
        event.preventDefault();
        event.stopImmediatePropagation();
      }
    },
    { capture: true },
  );
  q.listen(window, ["mousedown"], () => press && (press.outlivedPress = q.isLive(press.element)), {});

  q.guard = (element, again) => (press = { element, again, headline: q.rowOf(element)?.headline });

  // Whether the press must be made again: it was swallowed, or a redraw between down and up lost the click.
  q.missed = () => {
    const last = press;
    press = null;
    if (last?.isOnTarget === false) return true;
    const twins = last?.wasRedrawn && last.again ? q.find(last.again) : [];
    return twins.length === 1 && labelOf(twins[0]) === last.label;
  };
};
