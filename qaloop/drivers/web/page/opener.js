// A link may lead to a page that is only meant as a popup. Opened by itself, it has no opener to talk to.
(q) => {
  const SAME_MOMENT_MS = 50;
  const own = Object.getOwnPropertyDescriptor(window, "opener");
  let missedAt = -Infinity;
  if (!own?.get || !own.configurable || window.opener) return;
  const get = () => ((missedAt = q.now()), own.get.call(window));
  Object.defineProperty(window, "opener", { ...own, get });
  const excuse = (event) => /of null/.test(event.message) && q.now() - missedAt < SAME_MOMENT_MS && event.preventDefault();
  q.listen(window, ["error"], excuse, { capture: true });
};
