// Null if the page keeps anything that cannot be put back.
async () =>
  (await indexedDB.databases()).length || (await window.caches?.keys())?.length
    ? null
    : { origin, local: Object.entries(localStorage), session: Object.entries(sessionStorage) };
