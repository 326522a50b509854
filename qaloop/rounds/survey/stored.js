// What the browser keeps for the app, as far as a page can tell. Null where it cannot.
async () => {
  try {
    if (window !== top) return "";
    if (opener || (await indexedDB.databases()).length) return null;
    return JSON.stringify([Object.entries(localStorage).sort(), Object.entries(sessionStorage).sort(), document.cookie]);
  } catch {
    return null;
  }
}
