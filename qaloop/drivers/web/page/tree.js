// The page as a tree of roles, names and text. Elements that only arrange others are left out.
(q) => {
  const words = (text) => new Set(text.split(" "));
  const MERE_STYLE = words(
    "code deletion emphasis insertion mark strong subscript superscript time rowgroup",
  );
  const CELLS = words("cell columnheader gridcell row rowheader");
  const FIELDS = words("textbox searchbox spinbutton slider combobox listbox progressbar meter");
  const CONTROLS = words(
    "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox " +
      "slider spinbutton switch tab textbox treeitem",
  );
  const LEAVES = "input, textarea, select, iframe, frame, img, svg:not(:has(a, text, [role]))";
  const PRESSES = ["click", "dblclick", "mousedown", "pointerdown", "contextmenu"];
  const SHOWN = { visibilityProperty: true };
  const BREAK = { text: "" };

  // A cell's or row's name would only repeat what it holds.
  q.shownName = (element, role) => {
    const isLabelled = element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby");
    return (role && !CELLS.has(role)) || isLabelled || element.hasAttribute("title") ? q.nameOf(element) : "";
  };
  const hasControl = (nodes) =>
    nodes.some(
      (node) =>
        CONTROLS.has(node.role) || node.states?.includes("clickable") || hasControl(node.children ?? []),
    );

  const abilitiesOf = (element, role, style, outerCursor, parts) => {
    const abilities = [];
    if (!CONTROLS.has(role) && element !== document.body && !element.control) {
      const invites = style.cursor === "pointer" && outerCursor !== "pointer";
      // A listener on a box full of controls is there for them.
      if (invites || (q.listensFor(element, PRESSES) && !hasControl(parts))) abilities.push("clickable");
    }
    // A styled tick may have only its label to show for it.
    const tick = /^(checkbox|radio)$/.test(element.control?.type) && element.control;
    if (tick && !tick.disabled && !tick.checkVisibility(SHOWN)) {
      abilities.push("clickable");
      if (tick.checked) abilities.push("checked");
    }
    if (element.getAttribute("draggable") === "true") abilities.push("draggable");
    if (/auto|scroll/.test(style.overflowY) && element !== document.body) {
      if (element.scrollHeight > element.clientHeight + 1) abilities.push("scrollable");
    }
    return abilities;
  };

  // As written, unless it is relative to something other than the window's address.
  const addressOf = (link) => {
    const written = link.getAttribute("href");
    const isPlain = window === top && document.baseURI === location.href;
    const url = isPlain || !written || written.startsWith("#") ? null : URL.parse(written, document.baseURI);
    if (!url) return written;
    return url.origin === location.origin ? url.pathname + url.search + url.hash : url.href;
  };

  q.tree = (firstRef) => {
    const wanted = [];
    const { front, isUsable, leadsTo } = q.usability();
    const withRef = (node, element) => {
      wanted.push([node, element]);
      return Object.assign(node, { bounds: q.boundsOf(element) });
    };

    // Joins runs of text. A run that one plain element holds gets that element's ref.
    const joined = (parts, owner) => {
      const nodes = [];
      let run = [];
      for (const part of [...parts, BREAK]) {
        if (part.text) {
          run.push(part);
          continue;
        }
        const value = q.squeeze(run.map((each) => each.text).join(""));
        const holders = new Set(run.filter((each) => each.text.trim()).map((each) => each.holder));
        const holder = holders.size === 1 ? [...holders][0] : run[0]?.block;
        if (value) nodes.push({ role: "text", value, holder: holder === owner ? undefined : holder });
        if (part.role) nodes.push(part);
        run = [];
      }
      return nodes;
    };
    const withText = (nodes) =>
      nodes.map((node) => {
        if (node.role !== "text") return node;
        const text = { role: "text", value: node.value };
        return node.holder ? withRef(text, node.holder) : text;
      });

    const partsIn = (element, style, block) => {
      if (element instanceof HTMLSelectElement) {
        return [...element.options]
          .filter((option) => !option.hidden)
          .map((option) => nodeFor(option, "option", [], []));
      }
      if (element.matches(LEAVES) || q.isEditor(element)) return [];
      const showsText = style.visibility === "visible" && !element.matches("details:not([open])");
      const parts = [];
      for (const child of q.childrenOf(element)) {
        if (child instanceof Element) for (const part of visit(child, style.cursor, block)) parts.push(part);
        else if (child instanceof Text && child.data && showsText)
          parts.push({ text: child.data, holder: element, block });
      }
      return parts;
    };

    const nodeFor = (element, role, abilities, parts) => {
      const node = { role: role || "generic", name: q.shownName(element, role) };
      let children = joined(parts, element);
      if (node.name && q.isNamedByContent(role)) {
        const isSaid = (child) => node.name.includes(child.value || child.name || "") && !hasControl([child]);
        children = children.filter((child) => !isSaid(child) || child.children?.length);
      }
      if (FIELDS.has(role)) node.value = q.fieldValue(element) ?? "";
      if (element.type === "password" && node.value) node.value = "•••";
      if (!node.value && children.length === 1 && children[0].role === "text")
        node.value = children.pop().value;
      if (role === "link") node.url = addressOf(element);
      if (role === "iframe") node.frame = q.idOf(element);
      const states = [
        ...(CELLS.has(role) && !element.hasAttributes() ? [] : q.statesOf(element)),
        ...abilities,
      ];
      if (states.length) node.states = states;
      if (children.length) node.children = withText(children);
      return withRef(node, element);
    };

    const visit = (element, outerCursor, outerBlock) => {
      const style = getComputedStyle(element);
      if (q.isUnspoken(element, style) || (style.display !== "contents" && !element.checkVisibility()))
        return [];
      const mayDiffer = front.length || element.inert || style.interactivity === "inert";
      if (mayDiffer && !isUsable(element)) {
        const inner = leadsTo(element) ? [...q.childrenOf(element)] : [];
        return inner.flatMap((child) => (child instanceof Element ? visit(child, "auto", child) : []));
      }
      const isInline = /^(inline|contents)$/.test(style.display) && element.localName !== "br";
      const parts = partsIn(element, style, isInline ? outerBlock : element);
      if (style.visibility === "visible") {
        const role = q.roleOf(element);
        const abilities = abilitiesOf(element, role, style, outerCursor, parts);
        const isTold = role ? !MERE_STYLE.has(role) : element.matches("canvas, video, [aria-label]");
        if (isTold || abilities.length) return [nodeFor(element, role, abilities, parts)];
      }
      if (element.localName === "label") return [BREAK, ...parts, BREAK];
      return isInline ? parts : [BREAK, ...parts, BREAK];
    };

    const root = document.body ?? document.documentElement;
    const nodes = root ? withText(joined(visit(root, "auto", root), root)) : [];
    return { title: document.title, nodes, nextRef: q.giveRefs(wanted, firstRef) };
  };
};
