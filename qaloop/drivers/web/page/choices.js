// Toggles, and the options of a select that the app draws itself.
(q) => {
  // Once a click has reached the element, the rest is the app's doing. So is a change that came some other way.
  let awaited = null;
  const stateOf = (element) =>
    q
      .statesOf(element)
      .filter((each) => /checked|selected/.test(each))
      .join();
  q.awaitClick = (element) => void (awaited = { element, state: stateOf(element) });
  q.listen(
    window,
    ["click"],
    (event) => awaited && (awaited.isClicked ||= q.holds(awaited.element, event.composedPath()[0])),
  );
  q.hasClickArrived = () => {
    const { element, state, isClicked } = awaited ?? {};
    const isPutAway = () => !q.isLive(element) || (element.localName !== "input" && !q.isVisible(element));
    return !element || isClicked || isPutAway() || stateOf(element) !== state;
  };

  let shownBefore = new WeakSet();
  const named = (name) => {
    const wanted = q.squeeze(name);
    const says = (each) =>
      q.squeeze(each.textContent) === wanted || (each.role === "option" && q.nameOf(each) === wanted);
    // A virtual list may keep a copy for screen readers in a box with no size.
    const isClipped = (node) =>
      getComputedStyle(node).overflow === "hidden" && !(node.offsetWidth && node.offsetHeight);
    const { isUsable } = q.usability();
    const isShown = (each) => q.isVisible(each) && isUsable(each) && !q.closest(each, isClipped);
    return q
      .elementsIn(document)
      .filter((each) => each.localName !== "option" && says(each) && isShown(each));
  };

  q.noteShown = (names) => void (shownBefore = new WeakSet(names.flatMap(named)));

  // One with the role, in the list that the field controls if it names one. Else such text as opening brought.
  q.optionNamed = async (fieldId, name) => {
    const field = q.elementOf(fieldId);
    const lists = ["aria-controls", "aria-owns"].map((each) =>
      field?.getRootNode().getElementById(field.getAttribute(each)),
    );
    const found = named(name);
    const options = found.filter((each) => /^(option|menuitem\w*|treeitem)$/.test(q.roleOf(each)));
    const isTheOnlyList = () => q.elementsIn(document).filter((each) => each.role === "listbox").length === 1;
    const option =
      options.find((each) => [field, ...lists].some((list) => list && q.holds(list, each))) ??
      options.findLast((each) => !shownBefore.has(each) || isTheOnlyList()) ??
      found.findLast((each) => !shownBefore.has(each));
    if (!option) return null;
    // A list that is still unfolding would move between the press and the release.
    const moves = (each) =>
      each.effect?.target &&
      q.holds(each.effect.target, option) &&
      each.effect.getComputedTiming().endTime < 2000;
    await q.nextFrame();
    await Promise.allSettled(
      document
        .getAnimations()
        .filter((each) => each.playState === "running" && moves(each))
        .map((each) => each.finished),
    );
    q.awaitClick(option);
    // In a list that takes several, a click would take it out again.
    const isOneOfSeveral = option.closest("[aria-multiselectable=true]");
    return { id: q.idOf(option), isChosen: Boolean(isOneOfSeveral && stateOf(option)) };
  };
};
