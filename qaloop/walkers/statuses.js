// Asks the app's own server for addresses, a few at a time, without leaving the page.
// If the server goes down, it stops, and the addresses that got no answer are left out.
// If the page's Content-Security-Policy forbids asking, each address gets `null`.
__qaloop.walk.statusesOf = async (addresses, atOnce, patienceMs) => {
  if (window !== top) return null;
  const ask = (url, options) => fetch(url, { signal: AbortSignal.timeout(patienceMs), ...options }).catch(() => null);
  let isForbidden = false;
  const listening = new AbortController();
  const note = (event) =>
    (isForbidden ||= event.effectiveDirective === "connect-src" && event.disposition === "enforce");
  document.addEventListener("securitypolicyviolation", note, { signal: listening.signal });
  const statuses = {};
  const waiting = [...addresses];
  const work = async () => {
    for (let address; (address = waiting.shift());) {
      const response = await ask(location.origin + address, { headers: { Accept: "text/html,*/*" } });
      if (response || (await ask(location.origin, { method: "HEAD", redirect: "manual", cache: "no-store" })))
        statuses[address] = response?.status ?? 0;
      else waiting.length = 0;
      await response?.body?.cancel().catch(() => {});
    }
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  if (Object.keys(statuses).length < addresses.length) await __qaloop.nextFrame(); // The event comes late.
  listening.abort();
  return isForbidden ? Object.fromEntries(addresses.map((address) => [address, statuses[address] ?? null])) : statuses;
};
