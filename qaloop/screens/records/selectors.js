// Ways to name elements that stay right whatever records the page shows.
(() => {
  const q = __qaloop;
  const GENERATED = /\d{2}|^(css|sc|jsx|svelte)-|[:_]r\w*[:_]/i;
  // A form's field that is named "children" takes the place of that property.
  q.childElements = (element) => [...Reflect.get(Element.prototype, "children", element)];
  const place = (node) => q.childElements(node.parentElement).indexOf(node) + 1;
  const partOf = (node) => {
    const id = node.getAttribute("id");
    if (id && !GENERATED.test(id)) return `#${CSS.escape(id)}`;
    const name = [...node.classList].find((each) => !GENERATED.test(each));
    return CSS.escape(node.localName) + (name ? `.${CSS.escape(name)}` : "");
  };

  // By the places among their parents, from below `outer` down to the element.
  q.pathFrom = (outer, element) => {
    const parts = [];
    for (let node = element; node !== outer; node = node.parentElement)
      parts.unshift(`${CSS.escape(node.localName)}:nth-child(${place(node)})`);
    return parts.join(" > ");
  };

  // A short selector that finds this element alone.
  q.selectorOf = (element) => {
    const parts = [];
    for (let node = element; node !== document.documentElement; node = node.parentElement) {
      const part = partOf(node);
      const twins = q.childElements(node.parentElement).filter((each) => each.matches(part));
      parts.unshift(twins.length > 1 ? `${part}:nth-child(${place(node)})` : part);
      if (document.querySelectorAll(parts.join(" > ")).length === 1) break;
    }
    return parts.join(" > ");
  };

  // The first of these targets that finds the element alone.
  q.targetAmong = (element, targets) =>
    targets.filter(Boolean).find((target) => {
      const found = q.find(target);
      return found.length === 1 && found[0] === element;
    }) ?? { css: q.selectorOf(element) };

  q.byName = (element) => {
    const [role, name] = [q.roleOf(element), q.nameOf(element)];
    return role && name && name.length <= 80 ? { role, name } : null;
  };
})();
