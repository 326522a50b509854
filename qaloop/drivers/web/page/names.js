// An element's accessible name, after https://www.w3.org/TR/accname-1.2/. Snapshots and targets share it.
(q) => {
  const NAMED_BY_CONTENT = new Set(
    (
      "button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option " +
      "radio row rowheader switch tab tooltip treeitem"
    ).split(" "),
  );
  const CAPTIONS = { fieldset: "legend", table: "caption", figure: "figcaption", svg: "title" };
  const BUTTON_TEXTS = { submit: "Submit", reset: "Reset", button: "" };
  const { queueMicrotask } = window; // Before the page can replace it.
  const attribute = (element, name) => element.getAttribute(name)?.trim() ?? "";

  q.isUnspoken = (element, style = getComputedStyle(element)) =>
    style.display === "none" ||
    element.getAttribute("aria-hidden") === "true" ||
    /^(script|style|noscript|template)$/.test(element.localName);

  const generated = (element, pseudo) => {
    const { content, display } = getComputedStyle(element, pseudo);
    if (content === "none" || display === "none") return "";
    const spoken = content
      .replace(/url\(".*?"\)/g, "")
      .split(/(?:^|\s)\/\s(?=")/)
      .at(-1); // "★" / "its alternative"
    const text = [...spoken.matchAll(/"((?:\\.|[^"])*)"/g)]
      .map((match) =>
        match[1].replace(/\\([\da-f]{1,6} ?|.)/gi, (_, code) => (/^[\da-f]/i.test(code) ? " " : code)),
      )
      .join("");
    return display === "inline" ? text : ` ${text} `;
  };

  const fromContent = (element, walk) => {
    let text = generated(element, "::before");
    for (const child of q.childrenOf(element)) {
      if (child instanceof Text) text += child.data;
      if (!(child instanceof Element) || walk.seen.has(child)) continue;
      const style = getComputedStyle(child);
      if (!walk.takesHidden && (q.isUnspoken(child, style) || style.visibility !== "visible")) continue;
      const part = textOf(child, walk, true);
      text += /^(inline|contents)$/.test(style.display) && child.localName !== "br" ? part : ` ${part} `;
    }
    return text + generated(element, "::after");
  };

  const fromOthers = (others, walk) =>
    others
      .map((other) => textOf(other, { ...walk, takesHidden: !other.checkVisibility() }, true))
      .join(" ")
      .trim();

  // `element.labels` searches the whole page for each element, which takes many seconds on a long table.
  // So the labels are sorted once for each reading of the page.
  const labelsByRoot = new Map();
  const labelsOf = (element) => {
    const root = element.getRootNode();
    if (!labelsByRoot.size) queueMicrotask(() => labelsByRoot.clear());
    if (!labelsByRoot.has(root)) {
      const labels = new Map();
      for (const label of root.querySelectorAll("label"))
        labels.set(label.control, [...(labels.get(label.control) ?? []), label]);
      labelsByRoot.set(root, labels);
    }
    return labelsByRoot.get(root).get(element) ?? [];
  };

  const fromHtml = (element, walk) => {
    const tag = element.localName;
    if (tag === "input" && element.type in BUTTON_TEXTS)
      return element.value.trim() || BUTTON_TEXTS[element.type];
    const labels = labelsOf(element).filter((label) => !walk.seen.has(label));
    if (labels.length) return fromOthers(labels, walk);
    if (element.matches("img, area, input[type=image]")) return attribute(element, "alt");
    if (element.matches("input[type=file]")) return "Choose File";
    if (element.matches("input, textarea"))
      return attribute(element, "title") || attribute(element, "placeholder");
    if (element.matches("option, optgroup")) return element.label;
    const caption = CAPTIONS[tag] && [...element.children].find((child) => child.localName === CAPTIONS[tag]);
    return caption ? fromOthers([caption], walk) : "";
  };

  const textOf = (element, walk, isPart) => {
    walk.seen.add(element);
    const labelIds = walk.isReferenced ? "" : attribute(element, "aria-labelledby");
    if (labelIds) {
      const others = labelIds.split(/\s+/).map((id) => element.getRootNode().getElementById(id));
      const text = fromOthers(others.filter(Boolean), { ...walk, isReferenced: true });
      if (text) return text;
    }
    const role = q.roleOf(element);
    if (
      isPart &&
      element !== walk.start &&
      /^(textbox|searchbox|combobox|listbox|slider|spinbutton)$/.test(role)
    ) {
      return element.type === "password" ? "" : (q.fieldValue(element) ?? element.textContent);
    }
    const given = attribute(element, "aria-label") || fromHtml(element, walk);
    if (given) return given;
    const content = isPart || NAMED_BY_CONTENT.has(role) ? fromContent(element, walk) : "";
    return content.trim() ? content : attribute(element, "title") || content;
  };

  q.isNamedByContent = (role) => NAMED_BY_CONTENT.has(role);
  q.nameOf = (element) => q.squeeze(textOf(element, { start: element, seen: new Set() }, false));
};
