// Asks the app's own server for addresses, a few at a time, without leaving the page.
__qaloop.walk.statusesOf = async (addresses) => {
  if (window !== top) return null;
  const [AT_ONCE, PATIENCE_MS] = [4, 10_000];
  const statuses = {};
  const waiting = [...addresses];
  const work = async () => {
    for (let address; (address = waiting.shift());) {
      const options = { headers: { Accept: "text/html,*/*" }, signal: AbortSignal.timeout(PATIENCE_MS) };
      const response = await fetch(location.origin + address, options).catch(() => null);
      statuses[address] = response?.status ?? 0;
      await response?.body?.cancel().catch(() => {});
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return statuses;
};
