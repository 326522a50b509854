// Runs libraries as global scripts, all in one trip from Python.
(sources) => {
  for (const source of sources) globalThis.eval(source);
}
