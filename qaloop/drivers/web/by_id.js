// A Playwright selector engine: `qaloop=ID`.
({
  queryAll: (root, id) => [window.__qaloop?.elementOf(id)].filter(Boolean),
  query: (root, id) => window.__qaloop?.elementOf(id),
})
