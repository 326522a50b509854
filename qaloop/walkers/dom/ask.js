// Calls one of the functions that a walker's script has added to __qaloop.walk.
async ([name, ...given]) => JSON.stringify((await __qaloop.walk[name](...given)) ?? null)
