// Work that the page has begun and not finished: timers, storage transactions, messages that await a reply.
(q) => {
  const LONGEST_MS = 3000; // Longer timers are never waited for.
  const LATE_MS = 8000; // A shorter one may yet declare a tool.
  const REPLY_MS = 400; // A socket or a worker owes no reply, so none is awaited for long.
  // Code that keeps starting work, this often and for this long, is a clock or a poll.
  const CLOCK_STARTS = 4;
  const CLOCK_MS = 700;
  const ECHO_MS = 50; // Work begun this soon after an input is taken for its effect.

  const { setTimeout, clearTimeout, requestAnimationFrame, requestIdleCallback, cancelIdleCallback } = window;
  q.native = {
    setTimeout: setTimeout.bind(window),
    requestAnimationFrame: requestAnimationFrame.bind(window),
  };
  const now = performance.now.bind(performance); // A page may fake its own clock.
  q.now = now;
  q.lastTimerDue = 0;

  const pending = new Map();
  const sites = new Map(); // By the stack that began the work.
  let lastInput = null;

  q.forgetSites = () => sites.forEach((site, stack) => site.isClock || sites.delete(stack));
  q.noteInput = () => {
    lastInput = now();
    q.forgetSites();
  };
  const isInInput = () => window.event instanceof UIEvent && window.event.isTrusted;

  const tick = (site) => {
    site.last = now();
    site.isClock ||= ++site.starts >= CLOCK_STARTS && site.last - site.first > CLOCK_MS;
  };
  const begin = (key, delay) => {
    if (delay < LATE_MS) q.lastTimerDue = Math.max(q.lastTimerDue, now() + delay);
    if (delay > LONGEST_MS) return;
    const { stack } = new Error();
    let site = sites.get(stack);
    if (!site || isInInput() || now() - site.last > delay + LONGEST_MS) {
      sites.set(stack, (site = { first: now(), starts: 0 }));
    }
    tick(site);
    const isFromLoad = lastInput === null;
    pending.set(key, {
      site,
      delay,
      at: now(),
      isFromLoad,
      isEcho: !isFromLoad && (isInInput() || now() - lastInput < ECHO_MS),
    });
  };
  const anyPending = (fits) => [...pending.values()].some((work) => !work.site.isClock && fits(work));
  q.isWorking = (shortMs, echoMs) => anyPending((work) => work.delay <= (work.isEcho ? echoMs : shortMs));
  q.isStillStarting = () => anyPending((work) => work.isFromLoad);

  // The delays of the timers that were set since `mark`, and have not fired.
  q.timersSince = (mark) => [...pending.values()].filter((work) => work.at >= mark).map((work) => work.delay);
  q.afterTimers = async (mark, longestMs) => {
    const end = now() + 2 * longestMs;
    while (now() < end && q.timersSince(mark).some((delay) => delay <= longestMs))
      await new Promise((done) => q.native.setTimeout(done, 4));
  };

  const wrap = (owner, name, before) => {
    if (owner[name]) owner[name] = new Proxy(owner[name], { apply: before });
  };
  const timed =
    (onFire) =>
    (start, self, [callback, delay, ...rest]) => {
      if (typeof callback !== "function") return start.call(window, callback, delay, ...rest);
      const id = start.call(window, () => (onFire(id), callback.apply(window, rest)), delay);
      begin(id, Number(delay) || 0);
      return id;
    };
  wrap(
    window,
    "setTimeout",
    timed((id) => pending.delete(id)),
  );
  wrap(
    window,
    "setInterval",
    timed((id) => {
      const work = pending.get(id);
      if (work) tick(work.site);
      if (work?.isFromLoad || work?.site.isClock) pending.delete(id);
    }),
  );
  for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(window, name, (_, __, [id]) => (pending.delete(id), clearTimeout.call(window, id)));
  }
  wrap(window, "requestIdleCallback", (_, __, [callback, options]) => {
    const id = requestIdleCallback.call(
      window,
      (time) => (pending.delete(`idle${id}`), callback(time)),
      options,
    );
    begin(`idle${id}`, 0);
    setTimeout.call(window, () => pending.delete(`idle${id}`), REPLY_MS); // A busy page is never idle.
    return id;
  });
  wrap(
    window,
    "cancelIdleCallback",
    (_, __, [id]) => (pending.delete(`idle${id}`), cancelIdleCallback.call(window, id)),
  );

  const awaitOne = (source, events, limitMs) => {
    const key = {};
    const listening = new AbortController();
    const end = () => (pending.delete(key), listening.abort());
    begin(key, 0);
    q.listen(source, events, end, { signal: listening.signal });
    setTimeout.call(window, end, limitMs);
  };
  for (const [kind, name] of [
    [WebSocket, "send"],
    [Worker, "postMessage"],
  ]) {
    wrap(kind.prototype, name, (send, self, given) => {
      send.apply(self, given);
      awaitOne(self, ["message", "close", "error"], REPLY_MS);
    });
  }
  wrap(IDBDatabase.prototype, "transaction", (open, self, given) => {
    const transaction = open.apply(self, given);
    awaitOne(transaction, ["complete", "abort"], LONGEST_MS);
    return transaction;
  });
  wrap(IDBFactory.prototype, "open", (open, self, given) => {
    const request = open.apply(self, given);
    awaitOne(request, ["success", "error", "blocked"], LONGEST_MS);
    return request;
  });

  // React and its kin slice their rendering into messages, and others into frames.
  q.slices = 0;
  const counted = (call, self, given) => (q.slices++, call.apply(self, given));
  q.frames = 0;
  wrap(window, "requestAnimationFrame", (...call) => (q.frames++, counted(...call)));
  wrap(MessagePort.prototype, "postMessage", counted);
};
