// How the page adapts: where it begins a new layout, whether its scripts ask for the theme, and its main colours.
(sweepId) => {
  const SAMPLE = 200; // A theme changes some of the first elements, if it changes any.
  const palette = [...document.querySelectorAll("html, body, body *")].slice(0, SAMPLE).map((element) => {
    const { color, backgroundColor } = getComputedStyle(element);
    return `${color} on ${backgroundColor}`;
  });
  return {
    breakpoints: __qaloop.walk.memoryOf(sweepId).breakpoints,
    asksForTheme: [...__qaloop.mediaQueries].some((query) => query.includes("prefers-color-scheme")),
    palette: [...new Set(palette)].sort().join(),
  };
}
