// How to speak of an element: to people, and to tell that two are copies of one template.
(() => {
  const { shared, widthOf, heightOf } = __qaloop.walk;
  const NEAR = 100; // Pixels along a line; a quarter of that between lines.
  const MOST_TEXTS = 400;
  const LONGEST_LABEL = 80;
  const FIELDS = "input:not([type=hidden], [type=submit], [type=button], [type=reset], [type=image]), select, textarea";
  const NO_LABEL = `${FIELDS}, button, h1, h2, h3`;
  const ICON = /^(?:fa|bi|mdi|lucide|glyphicon|octicon|icon|ti|ri|pi)-([a-z]{2,}(?:-[a-z]+)*)$/;
  const ICON_STYLE = /^(solid|regular|light|brands|fw|xs|sm|md|lg|small|large|spin|stack|only|button|btn|link)$/;
  const TEMPLATE_DEPTH = 3; // Tells a header's link from a footer's, yet not one page from the next.
  const GENERATED = /\d{2}|^(css|sc|jsx|svelte|ng)-|[:_]r\w*[:_]|(?=.*\d)[_-][a-z\d]{5,}$/i;
  const STATE = /^(is-|has-)|(^|[-_])(active|current|selected|open|odd|even|first|last|hover|focus)$/;
  const NOUNS = {
    a: "link", button: "button", summary: "button", select: "drop-down list", textarea: "field", label: "label",
    img: "image", svg: "image", canvas: "image", video: "video", iframe: "frame", table: "table", pre: "code",
  };
  const ROLE_NOUNS = {
    button: "button", link: "link", tab: "tab", checkbox: "checkbox", radio: "option", switch: "switch", img: "image",
    slider: "slider", menuitem: "menu item", textbox: "field", searchbox: "field", combobox: "field",
    listbox: "list",
  };
  const INPUT_NOUNS = {
    submit: "button", button: "button", reset: "button", image: "button", checkbox: "checkbox", radio: "option",
    range: "slider",
  };
  const REGIONS = [
    ["dialog", "dialog, [role=dialog], [role=alertdialog], .modal"],
    ["menu", "[role=menu], [role=menubar]"],
    ["toolbar", "[role=toolbar], .toolbar, #toolbar"],
    ["tabs", "[role=tablist]"],
    ["side bar", "aside, [role=complementary], .sidebar, #sidebar"],
    ["footer", "footer, [role=contentinfo], .footer, #footer"],
    ["header", "header, [role=banner], .header, #header"],
    ["navigation", "nav, [role=navigation], .navbar"],
    ["table", "table, [role=table], [role=grid]"],
    ["search form", "search, [role=search]"],
  ];

  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host ?? null;
  const partOf = (element) => {
    const names = [...element.classList].filter((each) => !GENERATED.test(each) && !STATE.test(each));
    // A framework's base class is on the boxes around it too, and says nothing of this one.
    const above = [element.parentElement, element.parentElement?.parentElement];
    const name = names.find((each) => !above.every((box) => box?.classList.contains(each))) ?? names[0];
    const id = element.getAttribute("id");
    const mark = name ? `.${name}` : id && !GENERATED.test(id) && !/\d/.test(id) ? `#${id}` : "";
    return element.localName + mark.replace(/\d+/g, "");
  };
  // The body's classes name the page, so they are left out. So is a form's id, around a part with its own name.
  const templateOf = (element, depth = TEMPLATE_DEPTH) => {
    const parts = [];
    for (let node = element; node && parts.length < depth; node = parentOf(node)) {
      if (node === document.body || node === document.documentElement) break;
      const namesThePage = /^(form|main|article)$/.test(node.localName) && parts.some((part) => /[.#]/.test(part));
      parts.unshift(namesThePage ? partOf(node).replace(/#.*/, "") : partOf(node));
      if (parts[0].includes("#")) break; // An id says which part it is, wherever a page puts it.
    }
    return parts.join(" > ") || "body";
  };

  const pathOf = (element, places) => {
    const parent = element.parentNode;
    if (element === document.documentElement) return "html";
    if (!places.has(element)) {
      // Not `children`: on a form, that may be the name of a field.
      for (let child = parent.firstElementChild, place = 1; child; child = child.nextElementSibling) {
        places.set(child, place++);
      }
    }
    return `${pathOf(element.parentElement ?? parent.host, places)} > :nth-child(${places.get(element)})`;
  };
  const nounOf = (element) => {
    if (element.localName === "input") return INPUT_NOUNS[element.type] ?? "field";
    if (element.closest("h1, h2, h3, h4, h5, h6") && element.localName !== "a") return "heading";
    const noun = ROLE_NOUNS[element.getAttribute("role")] ?? NOUNS[element.localName];
    const hasText = /[\p{L}\p{N}]/u.test(element.innerText ?? "");
    if (noun === "button" && !hasText) return "icon button";
    return noun ?? (hasText ? "text" : "box");
  };
  const regionOf = (element) => REGIONS.find(([, selector]) => element.matches(selector))?.[0];
  const placeOf = (element) => {
    for (let node = parentOf(element); node && node !== document.body; node = parentOf(node)) {
      if (regionOf(node)) return regionOf(node);
    }
    return "";
  };
  const textOf = (element) => {
    const own = element.matches("select, textarea") ? "" : element.innerText;
    const texts = [
      element.labels?.[0]?.innerText.replace(element.innerText, ""),
      own,
      element.matches("[type=submit], [type=button]") && element.value,
      ...["aria-label", "alt", "placeholder", "title"].map((name) => element.getAttribute(name)),
      element.localName === "select" && element.selectedOptions[0]?.text.match(/.*\p{L}{2}.*/u)?.[0],
    ];
    return (texts.find((text) => text && text.trim()) ?? "").trim().slice(0, 200).toWellFormed();
  };
  // The nearest words, by which to point at something that has none.
  const neighbourOf = (element) => {
    let around = element;
    for (let steps = 0; steps < 4 && around.parentElement; steps++) around = around.parentElement;
    const [own, range] = [element.getBoundingClientRect(), document.createRange()];
    const texts = document.createTreeWalker(around, NodeFilter.SHOW_TEXT);
    let nearest = { text: "", distance: NEAR };
    for (let seen = 0; seen < MOST_TEXTS && texts.nextNode(); seen++) {
      const node = texts.currentNode;
      const text = node.data.trim().replace(/\s+/g, " ");
      if (text.length > 40 || !/\p{L}{2}/u.test(text) || element.contains(node)) continue;
      range.selectNode(node);
      const box = range.getBoundingClientRect();
      const gap = shared(own, box);
      const distance = Math.max(0, -widthOf(gap)) + 4 * Math.max(0, -heightOf(gap));
      const isShown = box.width > 1 && node.parentElement?.checkVisibility({ visibilityProperty: true });
      if (isShown && distance < nearest.distance) nearest = { text: text.toWellFormed(), distance };
    }
    return nearest.text;
  };
  // The words that a sighted person takes for a field's label, by where they stand in the markup.
  const labelBeside = (field) => {
    if (!field.matches(FIELDS)) return "";
    const isTick = field.matches("[type=checkbox], [type=radio]");
    const wordsFrom = (start, side) => {
      for (let node = start[side]; node; node = node[side]) {
        const isElement = node.nodeType === Node.ELEMENT_NODE;
        if (isElement && (node.matches(NO_LABEL) || node.querySelector(NO_LABEL) || node.control)) return null;
        const text = isElement && !node.matches("script, style") ? node.textContent : node.nodeType === Node.TEXT_NODE ? node.data : "";
        const words = text.trim().replace(/\s+/g, " ").replace(/[\s:*]+$/, "");
        if (/\p{L}{2}/u.test(words)) return words.length <= LONGEST_LABEL ? words.toWellFormed() : null;
      }
      return ""; // Nothing on that side, so the search goes on one box further out.
    };
    for (let node = field, depth = 0; node && node !== document.body && depth < 4; node = node.parentElement, depth++) {
      const [before, after] = ["previousSibling", "nextSibling"].map((side) => wordsFrom(node, side));
      const words = isTick ? after || before : before || (depth === 0 && after);
      if (words || before === null || node.parentElement?.localName === "form") return words || "";
    }
    return "";
  };
  // What the app's own code calls the picture on a control that has no words.
  const iconOf = (element) => {
    const names = [element, ...element.querySelectorAll("i, span, svg, use, img")].slice(0, 6).flatMap((each) => [
      ...each.classList,
      `icon-${each.getAttribute("data-icon")?.split(":").pop() ?? ""}`,
      each.getAttribute("href")?.match(/#(.+)/)?.[1] ?? "",
    ]);
    const icons = names.map((name) => name.match(ICON)?.[1]).filter((name) => name && !ICON_STYLE.test(name));
    return icons[0]?.replace(/-(o|fill|outline)$/, "").replaceAll("-", " ") ?? "";
  };
  const cornerOf = (element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    const third = (middle, whole, words) => words[Math.floor((3 * middle) / whole)];
    const row = third(top + height / 2, innerHeight, ["top", "", "bottom"]);
    const column = third(left + width / 2, innerWidth, ["left", "", "right"]);
    if (row === undefined || column === undefined || !(row || column)) return "";
    return row && column ? `${row} ${column}` : `${row || column} third`;
  };
  const describe = (element) => {
    const [text, place] = [textOf(element), placeOf(element)];
    if (text) return { noun: nounOf(element), text, place, neighbour: "" };
    const [noun, neighbour] = [nounOf(element), labelBeside(element) || neighbourOf(element)];
    const icon = /button|link/.test(noun) && iconOf(element);
    return {
      noun: icon ? `${noun.replace("icon ", "")} with the "${icon}" icon` : noun,
      text,
      place: place || (neighbour ? "" : cornerOf(element)),
      neighbour,
    };
  };
  // For a whole region, such as a bar, rather than for one thing in it.
  const describeRegion = (element, otherwise) => ({ noun: regionOf(element) ?? otherwise, text: "" });

  const suspectOf = ({ element, kind, template, noun, text, others = [], facts = {} }, places) => ({
    kind,
    template,
    id: __qaloop.idOf(element),
    path: pathOf(element, places),
    ...describe(element),
    ...(noun && { noun, text }),
    others: others.map(__qaloop.idOf),
    facts,
  });

  Object.assign(__qaloop.walk, { parentOf, partOf, templateOf, labelBeside, describe, describeRegion, suspectOf });
})();
