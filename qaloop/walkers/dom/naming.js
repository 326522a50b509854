// How to speak of an element: to people, and to tell that two are copies of one template.
(() => {
  const TEMPLATE_DEPTH = 3; // Tells a header's link from a footer's, yet not one page from the next.
  const GENERATED = /\d{2}|^(css|sc|jsx|svelte|ng)-|[:_]r\w*[:_]|(?=.*\d)[_-][a-z\d]{5,}$/i;
  const STATE = /^(is-|has-)|(^|[-_])(active|current|selected|open|odd|even|first|last|hover|focus)$/;
  const NOUNS = { a: "link", button: "button", summary: "button", select: "list", textarea: "field", img: "image" };
  const INPUT_NOUNS = { submit: "button", button: "button", image: "button", checkbox: "checkbox", radio: "option" };

  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host ?? null;
  const partOf = (element) => {
    const name = [...element.classList].find((each) => !GENERATED.test(each) && !STATE.test(each));
    const id = element.getAttribute("id");
    const mark = name ? `.${name}` : id && !GENERATED.test(id) && !/\d/.test(id) ? `#${id}` : "";
    return element.localName + mark.replace(/\d+/g, "");
  };
  // The body's classes name the page, so they are left out.
  const templateOf = (element) => {
    const parts = [];
    for (let node = element; node && parts.length < TEMPLATE_DEPTH; node = parentOf(node)) {
      if (node === document.body || node === document.documentElement) break;
      parts.unshift(partOf(node));
    }
    return parts.join(" > ") || "body";
  };

  const pathOf = (element, places) => {
    const parent = element.parentNode;
    if (element === document.documentElement) return "html";
    if (!places.has(element)) [...parent.children].forEach((child, index) => places.set(child, index + 1));
    return `${pathOf(parent.host ?? parent, places)} > :nth-child(${places.get(element)})`;
  };
  const nounOf = (element) => {
    if (element.localName === "input") return INPUT_NOUNS[element.type] ?? "field";
    if (element.matches("h1, h2, h3, h4, h5, h6")) return "heading";
    const role = element.getAttribute("role")?.match(/^(button|link|tab|checkbox|switch|slider)$/)?.[0];
    return role ?? NOUNS[element.localName] ?? (element.textContent.trim() ? "text" : "box");
  };
  const textOf = (element) => {
    const own = element.matches("select, textarea") ? "" : element.innerText;
    const texts = [
      element.labels?.[0]?.innerText,
      own,
      element.matches("[type=submit], [type=button]") && element.value,
      ...["aria-label", "alt", "placeholder", "title"].map((name) => element.getAttribute(name)),
    ];
    return (texts.find((text) => text && text.trim()) ?? "").trim().slice(0, 200).toWellFormed();
  };
  const describe = (element) => ({ noun: nounOf(element), text: textOf(element) });

  const places = new WeakMap(); // Each element's place among its siblings, counted once a list of faults.
  const suspectOf = ({ element, kind, template, text, facts = {} }, _, faults) => {
    if (!places.has(faults)) places.set(faults, new Map());
    return {
      kind,
      template,
      id: __qaloop.idOf(element),
      path: pathOf(element, places.get(faults)),
      ...describe(element),
      ...(text && { noun: "text", text }),
      facts,
    };
  };

  Object.assign(__qaloop.walk, { parentOf, partOf, templateOf, describe, suspectOf });
})();
