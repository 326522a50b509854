// Answers with those of the libraries that this document has not had yet.
(paths) => {
  const loaded = (__qaloop.libraries ??= new Set());
  return paths.filter((path) => !loaded.has(path) && loaded.add(path));
}
