// Runs some of axe-core's rules on this frame alone.
(() => {
  const { axe } = window;

  const run = async (rules, elements) => {
    // axe compares each element with each one that it was given, so many are better found by itself.
    const context = elements.length > 50 ? document : { include: elements };
    const results = await axe.run(context, {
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

  // `looks` maps each element to a string that changes whenever axe's verdict on it might. Within a sweep axe
  // is asked once for each look, so that it costs nothing at the widths and themes that change none.
  __qaloop.walk.askAxe = async (rules, looks, memory) => {
    const known = (memory[rules] ??= new Map());
    const fresh = [...looks.keys()].filter((element) => !known.get(element)?.has(looks.get(element)));
    const verdicts = fresh.length ? await run(rules, fresh) : null;
    for (const element of fresh) {
      known.set(element, (known.get(element) ?? new Map()).set(looks.get(element), verdicts.get(element)));
    }
    const judged = [...looks].map(([element, look]) => ({ element, ...known.get(element).get(look) }));
    const having = (outcome) => judged.filter((each) => each.outcome === outcome);
    return { examined: judged.length, failed: having("violations"), incomplete: having("incomplete") };
  };
})();
