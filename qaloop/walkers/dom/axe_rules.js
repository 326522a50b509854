// Runs some of axe-core's rules on this frame alone.
(() => {
  const { axe } = window;
  const MOST_LISTED = 400; // axe compares each element with each that it was given; more are better found by itself.
  const SAMPLE = 3;

  // A sandboxed frame fires no timers, on which axe would wait for ever. It has no scripts to disturb.
  if (__qaloop.matchesMedia("(scripting: none)")) window.setTimeout = (callback) => void Promise.resolve().then(callback);

  const run = async (rules, elements) => {
    const present = elements.filter((element) => element.isConnected);
    if (!present.length) return new Map();
    const results = await axe.run(present.length > MOST_LISTED ? document : { include: present }, {
      runOnly: rules,
      iframes: false,
      preload: false,
      selectors: false,
      elementRef: true,
      reporter: "raw",
    });
    const verdicts = new Map();
    for (const outcome of ["passes", "incomplete", "violations"]) {
      for (const { node, any } of results.flatMap((result) => result[outcome])) {
        verdicts.set(node.element, { outcome, data: any[0]?.data });
      }
    }
    return verdicts;
  };
  // Copies get the verdict of the first few, unless those disagree.
  const runOnSamples = async (rules, groups) => {
    const verdicts = await run(rules, groups.flatMap((copies) => copies.slice(0, SAMPLE)));
    const doubtful = [];
    for (const copies of groups) {
      const verdict = verdicts.get(copies[0]);
      const agree = verdict && copies.slice(0, SAMPLE).every((each) => verdicts.get(each)?.outcome === verdict.outcome);
      for (const copy of copies.slice(SAMPLE)) agree ? verdicts.set(copy, verdict) : doubtful.push(copy);
    }
    return new Map([...(await run(rules, doubtful)), ...verdicts]);
  };

  // `looks` maps each element to a string that changes whenever axe's verdict on it might. Within a sweep axe
  // is asked once for each look, so that it costs nothing at the widths and themes that change none.
  // Elements for which `kindOf` gives the same are copies.
  __qaloop.walk.askAxe = async (rules, looks, memory, kindOf = (element) => element) => {
    const known = (memory[rules] ??= new Map());
    const fresh = [...looks.keys()].filter((element) => !known.get(element)?.has(looks.get(element)));
    const verdicts = await runOnSamples(rules, [...Map.groupBy(fresh, kindOf).values()]);
    for (const element of fresh) {
      known.set(element, (known.get(element) ?? new Map()).set(looks.get(element), verdicts.get(element)));
    }
    const judged = [...looks].map(([element, look]) => ({ element, ...known.get(element).get(look) }));
    const having = (outcome) => judged.filter((each) => each.outcome === outcome);
    return { failed: having("violations"), incomplete: having("incomplete") };
  };
})();
