// Runs in each document before its own scripts. The other files here take the place of PARTS, and each adds
// to the one object that they share.
(() => {
  if (window.__qaloop) return; // A popup's first page inherits the window of its blank one.
  // Taken now, since a page may give these names to things of its own.
  const { Element, Error, Event, Map, Promise, Set, Text, URL, getComputedStyle, matchMedia } = window;
  Object.defineProperty(window, "__qaloop", { value: {} });
  for (const part of [PARTS]) part(__qaloop);
})();
