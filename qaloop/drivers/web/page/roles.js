// An element's ARIA role, states and value.
(q) => {
  const table = (rows) =>
    new Map(Object.entries(rows).flatMap(([role, keys]) => keys.split(" ").map((key) => [key, role])));
  const BY_TAG = table({
    article: "article",
    blockquote: "blockquote",
    button: "button",
    caption: "caption",
    code: "code",
    complementary: "aside",
    definition: "dd",
    deletion: "del",
    dialog: "dialog",
    emphasis: "em",
    figure: "figure",
    group: "details fieldset optgroup",
    heading: "h1 h2 h3 h4 h5 h6",
    img: "svg",
    insertion: "ins",
    list: "ul ol menu",
    listbox: "datalist",
    listitem: "li",
    main: "main",
    mark: "mark",
    math: "math",
    meter: "meter",
    navigation: "nav",
    option: "option",
    paragraph: "p",
    progressbar: "progress",
    row: "tr",
    rowgroup: "thead tbody tfoot",
    search: "search",
    separator: "hr",
    status: "output",
    strong: "strong",
    subscript: "sub",
    superscript: "sup",
    table: "table",
    term: "dt dfn",
    textbox: "textarea",
    time: "time",
    iframe: "iframe frame",
  });
  const BY_INPUT_TYPE = table({
    button: "button submit reset image file",
    checkbox: "checkbox",
    radio: "radio",
    slider: "range",
    spinbutton: "number",
    searchbox: "search",
    "": "hidden",
  });
  const SECTIONS = "article, aside, main, nav, section, [role=article], [role=main], [role=region]";
  const isLabelled = (element) =>
    ["aria-label", "aria-labelledby", "title"].some((name) => element.hasAttribute(name));

  const headerRole = (cell) => {
    if (cell.scope) return cell.scope.startsWith("row") ? "rowheader" : "columnheader";
    const isBesideData = [...(cell.parentElement?.children ?? [])].some(
      (each) => each.localName === "td" && (each.children.length || each.textContent.trim()),
    );
    return isBesideData ? "rowheader" : "columnheader";
  };

  const implicitRole = (element) => {
    switch (element.localName) {
      case "a":
      case "area":
        return element.hasAttribute("href") ? "link" : "";
      case "input":
        return element.list && /^(text|search|email|tel|url)$/.test(element.type)
          ? "combobox"
          : (BY_INPUT_TYPE.get(element.type) ?? "textbox");
      case "select":
        return element.multiple || element.size > 1 ? "listbox" : "combobox";
      case "img":
        return element.getAttribute("alt") === "" && !isLabelled(element) ? "" : "img";
      case "header":
        return element.parentElement?.closest(SECTIONS) ? "" : "banner";
      case "footer":
        return element.parentElement?.closest(SECTIONS) ? "" : "contentinfo";
      case "section":
        return isLabelled(element) ? "region" : "";
      case "form":
        return isLabelled(element) ? "form" : "";
      case "td":
        return element.closest("table")?.matches("[role=grid], [role=treegrid]") ? "gridcell" : "cell";
      case "th":
        return headerRole(element);
      case "summary":
        return "button";
      default:
        return BY_TAG.get(element.localName) ?? (q.isEditor(element) ? "textbox" : "");
    }
  };

  q.isEditor = (element) =>
    Boolean(element.editContext || (element.isContentEditable && !element.parentElement?.isContentEditable));
  q.roleOf = (element) => {
    const given = element.getAttribute("role")?.trim().toLowerCase().split(/\s+/)[0];
    if (given === "none" || given === "presentation")
      return element.tabIndex >= 0 ? implicitRole(element) : "";
    return given === "image" ? "img" : given === "generic" ? "" : given || implicitRole(element);
  };

  q.isDisabled = (element) =>
    Boolean(element.closest("button:disabled, [aria-disabled=true]")) || element.matches(":disabled");
  q.statesOf = (element) => {
    const says = (name) => element.getAttribute(`aria-${name}`) === "true";
    const details = element.localName === "summary" ? element.parentElement : element;
    const states = {
      checked: element instanceof HTMLInputElement ? element.checked : says("checked"),
      disabled: q.isDisabled(element),
      expanded: says("expanded") || (details instanceof HTMLDetailsElement && details.open),
      focused: element === q.focused() && element !== document.body,
      invalid: says("invalid") || element.matches(":user-invalid"),
      pressed: says("pressed"),
      readonly: says("readonly") || element.readOnly === true,
      selected: says("selected") || (element instanceof HTMLOptionElement && element.selected),
    };
    return Object.keys(states).filter((state) => states[state]);
  };

  q.fieldValue = (element) => {
    if (element instanceof HTMLSelectElement)
      return [...element.selectedOptions].map((each) => each.label).join(", ");
    if (element.matches("input[type=file]")) return [...element.files].map((file) => file.name).join(", ");
    if (element.matches("input, textarea, output, progress, meter")) return String(element.value);
    if (q.isEditor(element)) return element.innerText || (element.editContext?.text ?? "");
    const told = element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow");
    return (
      told ?? (typeof element.value === "string" && element.localName.includes("-") ? element.value : null)
    );
  };
};
