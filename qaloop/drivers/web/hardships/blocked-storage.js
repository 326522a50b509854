// As in a browser whose user has blocked site data. Cookies stay, so that a login still works.
(() => {
  const refuse = (what) => {
    throw new DOMException(
      `Failed to read the '${what}' property from 'Window': Access is denied for this document.`,
      "SecurityError",
    );
  };
  for (const name of ["localStorage", "sessionStorage"])
    Object.defineProperty(window, name, { get: () => refuse(name) });
  IDBFactory.prototype.open = () => refuse("indexedDB");
  if (window.CacheStorage) CacheStorage.prototype.open = async () => refuse("caches");
  if (window.StorageManager) StorageManager.prototype.getDirectory = async () => refuse("storage");
})();
