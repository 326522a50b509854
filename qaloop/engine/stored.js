// What the browser keeps for the app, as far as a page can tell, and the colours of its theme. Null where it cannot.
async () => {
  try {
    if (window !== top) return "";
    if (opener || (await indexedDB.databases()).length) return null;
    const { color, backgroundColor } = getComputedStyle(document.body);
    const stores = [localStorage, sessionStorage].map((store) => Object.entries(store).sort());
    return JSON.stringify([stores, document.cookie, color, backgroundColor]);
  } catch {
    return null;
  }
}
