// The plainest target that finds an element, and nothing else, on another day.
(q) => {
  const MAX_LABEL = 80; // A longer name or text is content rather than a label.
  const GENERATED = /\d{2}|^(css|sc|jsx|svelte)-|[:_]r\w*[:_]|(?=.*\d)[_-][a-z\d]{5,}$/i;
  const AREAS =
    /^(dialog|alertdialog|form|region|navigation|group|table|tabpanel|menu|main|banner|contentinfo)$/;

  const stableId = (node) => {
    const id = node.getAttribute("id");
    return id && !GENERATED.test(id) ? `#${CSS.escape(id)}` : "";
  };
  const classesOf = (node) =>
    [...node.classList]
      .filter((name) => !GENERATED.test(name))
      .slice(0, 2)
      .map((name) => `.${CSS.escape(name)}`);
  const partOf = (node) => stableId(node) || CSS.escape(node.localName) + classesOf(node).join("");
  const pathOf = (element, length, part) => {
    const parts = [];
    for (
      let node = element;
      node && parts.length < length;
      node = node.parentElement ?? node.parentNode.host
    ) {
      parts.unshift(part(node));
      if (node === document.body) break;
    }
    return parts.join(" > ");
  };

  function* surroundings(element) {
    const row = q.rowOf(q.parentOf(element));
    if (row) {
      const kind = q.roleOf(row.element) ? { role: q.roleOf(row.element) } : { css: partOf(row.element) };
      for (const text of new Set([row.headline, ...row.texts.slice(0, 3)])) yield { ...kind, text };
    }
    const area = q.closest(q.parentOf(element), (node) => AREAS.test(q.roleOf(node)));
    if (area) yield { role: q.roleOf(area), name: q.nameOf(area) || undefined };
  }

  // A link that spells out its address, as one in a mail does, reads otherwise with each port and token.
  const spelledOut = (link, name) => {
    if (!link.matches("a[href]") || !/^https?:\/\/(localhost|127\.0\.0\.1):\d+/.test(name)) return null;
    const parts = link.pathname.split("/");
    const varying = parts.findIndex((part) => /\d|.{25}/.test(part));
    const start = varying < 0 ? link.pathname : `${parts.slice(0, varying).join("/")}/`;
    return { role: "link", text: start, css: `a[href*=${JSON.stringify(start)}]` };
  };

  function* candidates(element, role, name, text) {
    const byAddress = spelledOut(element, name);
    if (byAddress) return yield byAddress;
    const testId = element.getAttribute("data-testid");
    const field = element.getAttribute("name");
    const named = role && name && name.length <= MAX_LABEL ? { role, name } : null;
    const worded = text && !element.isContentEditable ? { role, text } : null;
    const plain = [named, testId && { test_id: testId }, worded].filter(Boolean);
    // In a list, "the only Delete button" stops being so with the next item.
    const isOneOfMany = !text && element.closest("li, tr");
    if (!isOneOfMany) yield* plain;
    const inner = named ?? worded ?? (role ? { role } : { css: partOf(element) });
    for (const within of surroundings(element)) if (within.text || named) yield { ...inner, within };
    if (isOneOfMany) yield* plain;
    if (stableId(element)) yield { role, css: stableId(element) };
    if (field) yield { role, css: `${element.localName}[name="${CSS.escape(field)}"]` };
    for (const length of [1, 2, 3, 4]) yield { role, css: pathOf(element, length, partOf) };
    yield { css: pathOf(element, 2, partOf) }; // For an element that assistive technology is not shown.
  }

  // `unusable` lists texts that a target must not hold: Python masks secrets, and a masked target finds nothing.
  q.identify = (handle, unusable) => {
    const element = q.elementOf(handle) ?? q.elementOfRef(handle);
    if (!element) return null;
    const role = q.roleOf(element) || undefined;
    const name = role ? q.nameOf(element) : "";
    const firstLine = q.squeeze(q.textOf(element).trim().split("\n")[0]);
    const text = element.matches("select, textarea")
      ? ""
      : [...firstLine].slice(0, MAX_LABEL).join("").trim();
    let best = null;
    for (const target of candidates(element, role, name, text)) {
      const texts = [target.name, target.text, target.within?.name, target.within?.text];
      if (texts.some((each) => each && (unusable.includes(each) || !each.isWellFormed()))) continue;
      const found = q.find(target);
      if (!found.includes(element)) continue;
      if (!best || found.length === 1) best = { target, isUnique: found.length === 1 };
      if (best.isUnique) break;
    }
    const template = pathOf(element, 3, (node) => node.localName + (classesOf(node)[0] ?? ""));
    return { id: q.idOf(element), role, name, text, template, ...best };
  };
};
