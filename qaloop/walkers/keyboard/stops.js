// The stops of the Tab key, and how to get to one.
(() => {
  const { walk, elementOf, idOf, closest, elementsIn, focused, holds } = __qaloop;
  const MOST_COPIES = 12; // Of one template: enough for a menu, and no more for 250 rows.
  const MODAL = ":modal, [aria-modal=true]";
  let marker = null;

  const isStop = (element) =>
    element.tabIndex >= 0 &&
    !element.matches(":disabled, a:not([href], [tabindex]), iframe, object, embed, video, audio") &&
    element.checkVisibility({ visibilityProperty: true }) &&
    !closest(element, (each) => each.inert);

  // With `only`, those of them that are stops.
  walk.stopsOf = (only) => {
    const all = elementsIn(document);
    const modal = all.findLast((element) => element.matches(MODAL) && __qaloop.isVisible(element));
    const stops = (only ? only.map(elementOf).filter(Boolean) : all).filter(isStop);
    const copies = new Map();
    return stops.filter((stop) => {
      if (modal && !holds(modal, stop)) return false;
      const template = walk.templateOf(stop);
      copies.set(template, (copies.get(template) ?? 0) + 1);
      return copies.get(template) <= MOST_COPIES;
    });
  };
  walk.giveFocus = (element) => {
    element.focus({ preventScroll: true, focusVisible: true });
    return focused() === element;
  };
  // Calls `visit` with each stop while it has the focus, and puts the window back afterwards.
  walk.tour = (stops, visit) => {
    const [left, top] = [scrollX, scrollY];
    const answers = stops.flatMap((stop) => (walk.giveFocus(stop) && visit(stop)) || []);
    focused()?.blur();
    scrollTo({ left, top, behavior: "instant" });
    return answers;
  };
  walk.newStop = (tabIndex = 0) => {
    const stop = Object.assign(document.createElement("span"), { tabIndex });
    stop.style.cssText = "position: fixed; top: 0; left: 0; outline: none";
    return stop;
  };

  // Puts the focus just before an element, so that one real Tab shows whether a person can get there.
  walk.standBefore = (id) => {
    const element = elementOf(id);
    if (!element) return null;
    marker = walk.newStop(element.tabIndex);
    marker.slot = element.slot;
    (element.localName === "summary" ? element.parentElement : element).before(marker);
    return walk.giveFocus(marker);
  };
  walk.hasArrived = (id) => {
    marker?.remove();
    const element = elementOf(id);
    element?.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    return element && focused() === element;
  };
  walk.isOnPage = (id) => (elementOf(id) && __qaloop.isVisible(elementOf(id))) || null;
  walk.dropFocus = () => focused()?.blur();
  walk.focusedId = () => (focused() && !focused().matches("body, html, iframe") ? idOf(focused()) : null);
})();
