// qaloop's own check, for the test beside this file. Generated; export the ticket again to update it.
(() => {
  const ids = new Map();
  const idOf = (element) => ids.get(element) ?? (ids.set(element, `e${ids.size}`), ids.get(element));
  const load = () => {
    globalThis.__qaloop = { idOf, mediaQueries: new Set(), matchesMedia: (query) => matchMedia(query).matches };
{% for script in scripts %}
    (0, eval)({{ js(script) }});
{% endfor %}
  };
  globalThis.qaloopFaults = async (element, { check, kind, isAnywhere }) => {
    if (!globalThis.__qaloop) load();
    const look = (0, eval)({{ js(look) }});
    const [{ examined, suspects, unsure }] = JSON.parse(await look({ names: [check], blocked: {}, needStyle: [] }));
    const faults = suspects.filter((each) => (isAnywhere || each.id === idOf(element)) && (kind ?? each.kind) === each.kind);
    if (!faults.length && (!examined || unsure.includes(idOf(element)))) throw new Error(`The ${check} check cannot tell.`);
    return faults.map(({ kind, noun, text, facts }) => ({ kind, noun, text, facts }));
  };
})();
