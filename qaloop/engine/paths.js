// A selector by position, which finds an element in any language.
(id) => {
  const element = __qaloop.elementOf(id);
  return element && __qaloop.walk.suspectOf({ element }, new Map()).path;
}
