// The forms on show, each with all its fields and the buttons that may send it.
() => {
  const q = __qaloop;
  const BUTTONS = "button, input[type=submit], input[type=button], input[type=image], [role=button]";
  const FIELDS =
    "input:not([type=hidden], [type=submit], [type=button], [type=image], [type=reset]), textarea, select, " +
    "[role=checkbox], [role=switch], [contenteditable=true], [contenteditable='']";
  const MOST_FIELDS = 60;
  const MOST_OPTIONS = 50;
  const { isUsable } = q.usability();
  const isShown = (element) =>
    [element, ...(element.labels ?? [])].some((each) => q.isVisible(each)) && isUsable(element);

  // Without a form element, it is the nearest box that has a button.
  const ownerOf = (field) =>
    field.form ??
    q.closest(
      field.parentElement,
      (box) => box === document.body || [...box.querySelectorAll(BUTTONS)].some(isShown),
    );

  const kindOf = (field) => {
    if (field.localName === "select") return field.multiple ? "choices" : "choice";
    if (/^(checkbox|switch)$/.test(q.roleOf(field))) return "tick";
    return (
      { radio: "radio", password: "secret", file: "file", range: "other", color: "other" }[field.type] ??
      "text"
    );
  };
  const nameOf = (field) => field.getAttribute("name") ?? "";
  const targetOf = (field) => {
    const named = nameOf(field) && `${field.localName}[name="${CSS.escape(nameOf(field))}"]`;
    const valued = named && `${named}[value="${CSS.escape(field.getAttribute("value") ?? "")}"]`;
    const isInGroup = /^(tick|radio)$/.test(kindOf(field));
    return q.targetAmong(field, [
      q.byName(field),
      named && { css: named },
      isInGroup && valued && { css: valued },
    ]);
  };
  const labelOf = (field) => {
    const cell = field.closest("td");
    const heading = cell?.closest("table").querySelector("thead tr")?.children[cell.cellIndex];
    return q.nameOf(field) || q.squeeze(heading?.textContent ?? "");
  };

  const describe = (field) => ({
    id: q.idOf(field),
    name: nameOf(field),
    label: labelOf(field),
    legend: q.squeeze(field.closest("fieldset")?.querySelector("legend")?.textContent ?? ""),
    kind: kindOf(field),
    value: q.fieldValue(field) ?? "",
    is_ticked: q.statesOf(field).includes("checked"),
    options: [...(field.options ?? [])]
      .filter((option, at) => option.selected || (at < MOST_OPTIONS && !option.disabled && !option.hidden))
      .map((option) => ({
        label: q.squeeze(option.label),
        is_blank: !option.value,
        is_chosen: option.selected,
      })),
    // What is typed into a custom list only searches it.
    is_usable:
      !q.isDisabled(field) && !field.readOnly && !(kindOf(field) === "text" && field.role === "combobox"),
    is_long: !field.matches("input, select"),
    is_in_row: Boolean(field.closest("tr")?.closest("table").querySelector("thead")),
    bounds: q.boundsOf(field),
    target: targetOf(field),
  });

  const owners = new Map();
  for (const field of [...document.querySelectorAll(FIELDS)].filter(isShown))
    owners.set(ownerOf(field), [...(owners.get(ownerOf(field)) ?? []), field]);

  const follows = (one, other) => other.compareDocumentPosition(one) & Node.DOCUMENT_POSITION_FOLLOWING;
  const isSubmit = (button) => Boolean(button.form) && /^(submit|image)$/.test(button.type);
  return [...owners].map(([owner, fields]) => {
    const isForm = owner instanceof HTMLFormElement;
    const isItsOwn = (button) =>
      isForm
        ? (button.form ?? button.closest("form")) === owner
        : owner.contains(button) &&
          !button.form &&
          follows(button, fields[0]) &&
          (button.closest("li, tr") ?? owner).contains(fields[0]);
    const buttons = [...document.querySelectorAll(BUTTONS)].filter((each) => isItsOwn(each) && isShown(each));
    const sending = buttons.some(isSubmit) ? buttons.filter(isSubmit) : buttons;
    const pickers = [...owner.querySelectorAll("[role=combobox]:not(select, tr *)")].filter(isShown);
    return {
      pickers: pickers.map((each) => q.targetAmong(each, [q.byName(each)])),
      action: isForm ? (owner.getAttribute("action") ?? "") : "",
      is_search: isForm && owner.matches("[method=get i], [role=search]"),
      fields: fields.slice(0, MOST_FIELDS).map(describe),
      buttons: sending.slice(-8).map((button) => ({
        name: q.nameOf(button),
        bar: q.idOf(button.parentElement),
        target: q.targetAmong(button, [q.byName(button)]),
      })),
    };
  });
};
