// What the DOM knows about an element that helps to find it again, and to tell its copies.
(element) => {
  const isGenerated = (name) => /\d{2}|^(css|sc|jsx|svelte)-|[:_]{1}r\w*[:_]|(?=.*\d)[_-][a-z\d]{5,}$/i.test(name);
  const stableId = (node) => (node.id && !isGenerated(node.id) ? `#${CSS.escape(node.id)}` : "");
  const classesOf = (node) =>
    [...node.classList].filter((name) => !isGenerated(name)).slice(0, 2).map((name) => `.${CSS.escape(name)}`);
  const partOf = (node) => CSS.escape(node.localName) + classesOf(node).join("");

  const lineage = [];
  for (let node = element; node && lineage.length < 4; node = node.parentElement ?? node.getRootNode().host) {
    lineage.push(node);
    if (node.localName === "body") break;
  }
  const pathOf = (length, part) => lineage.slice(0, length).map(part).reverse().join(" > ");
  const fieldName = element.getAttribute("name");

  return {
    id: __qaloop.idOf(element),
    text: (element.innerText ?? element.textContent).trim().split("\n")[0].toWellFormed(),
    testId: element.getAttribute("data-testid"),
    selectors: [
      stableId(element),
      fieldName && `${element.localName}[name="${CSS.escape(fieldName)}"]`,
      ...lineage.map((_, index) => pathOf(index + 1, (node) => stableId(node) || partOf(node))),
    ].filter(Boolean),
    template: pathOf(3, (node) => node.localName + (classesOf(node)[0] ?? "")),
  };
}
