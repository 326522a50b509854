// Notes the media queries that the page's scripts ask, since no style sheet shows those.
(q) => {
  q.mediaQueries = new Set();
  q.matchesMedia = (query) => matchMedia(query).matches;
  window.matchMedia = (query) => {
    q.mediaQueries.add(String(query));
    return matchMedia(query);
  };
}
