// Runs some of axe-core's rules on this frame alone.
(() => {
  const { axe } = window;
  const nodesOf = (results) => results.flatMap((result) => result.nodes).filter((node) => node.element);

  __qaloop.walk.runAxe = async (rules) => {
    const results = await axe.run(document, {
      runOnly: rules,
      iframes: false,
      preload: false,
      selectors: false,
      elementRef: true,
    });
    const [failed, unsure, passed] = [results.violations, results.incomplete, results.passes].map(nodesOf);
    return { examined: failed.length + unsure.length + passed.length, failed, unsure: unsure.map((node) => node.element) };
  };
})();
