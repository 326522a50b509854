// Seeds Math.random and shifts the clock, so that two runs of a page show the same.
// The clock still runs, or debouncing would never end. `crypto` stays as it is, since ids must be unique.
(seed, shiftMs) => {
  // Each page of a visit draws other numbers, or an id that is made after a reload would be taken.
  const page = `${location.pathname} ${history.length} ${performance.getEntriesByType("navigation")[0]?.type}`;
  let state = [...page].reduce((hash, letter) => Math.imul(hash, 31) + letter.codePointAt(0), seed) | 0;
  Math.random = () => {
    // Mulberry32.
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };

  const RealDate = Date;
  const realNow = RealDate.now;
  RealDate.now = () => realNow() + shiftMs;
  window.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    construct: (kind, given, subclass) => Reflect.construct(kind, given.length ? given : [kind.now()], subclass),
    apply: (kind) => new kind(kind.now()).toString(),
  });
}
