// Every control has a name that a screen reader can say.
(() => {
  const { checks, askAxe, everyElement, labelBeside, parentOf, templateOf } = __qaloop.walk;
  const RULES = [
    "aria-command-name", "aria-input-field-name", "aria-toggle-field-name", "button-name", "input-button-name",
    "input-image-alt", "label", "link-name", "select-name", "summary-name",
  ];
  const CONTROLS =
    "a[href], button, input, select, textarea, summary, [role=button], [role=link], [role^=menuitem], " +
    "[role=combobox], [role=listbox], [role=textbox], [role=searchbox], [role=slider], [role=spinbutton], " +
    "[role=checkbox], [role=radio], [role=switch], [role=option]";

  // Most links and buttons carry their own words, which spares axe the work.
  const isPlainlyNamed = (element) =>
    Boolean(element.getAttribute("aria-label")?.trim()) ||
    (element.matches(":is(a, button, summary):not([role])") &&
      [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim()));

  // A narrow layout often hides the words of a button, or the label of a field.
  const lookOf = (element) =>
    element.matches("input, select, textarea")
      ? [...(element.labels ?? [])].map((label) => label.checkVisibility()).join()
      : [...element.children].map((child) => child.checkVisibility({ visibilityProperty: true })).join() +
        (element.childElementCount && element.matches("a, button") ? element.innerText : "");

  // One component lacks its name wherever it is used, so two levels are enough once either has a class or id.
  // The buttons of one bar lack theirs together, whatever class each has.
  const componentOf = (element) => {
    const bar = templateOf(parentOf(element), 1);
    if (element.matches("a, button") && /[.#]/.test(bar)) return `${bar} > ${element.localName}`;
    return /[.#]/.test(templateOf(element, 2)) ? templateOf(element, 2) : templateOf(element);
  };

  // A form that ties no label to its field has one fault, however each field is built.
  const withFormsAsOne = (faults) => {
    const formOf = ({ element, facts }) => facts.label && element.closest("form, [role=form]");
    for (const [form, untied] of Map.groupBy(faults, formOf)) {
      if (!form || new Set(untied.map(({ template }) => template)).size < 2) continue;
      const template = `labels in ${templateOf(form, 1)}, from ${untied[0].template} ${untied[0].element.name}`;
      for (const fault of untied) Object.assign(fault, { template: template.replace(/\d+/g, "") });
    }
    return faults;
  };

  checks.unnamed_control = async (scene) => {
    const shown = everyElement(CONTROLS, scene.memory).filter((each) =>
      each.checkVisibility({ visibilityProperty: true }),
    );
    const looks = new Map(shown.filter((element) => !isPlainlyNamed(element)).map((element) => [element, lookOf(element)]));
    const { failed, incomplete } = await askAxe(RULES, looks, scene.memory);
    const faults = withFormsAsOne(
      failed.map(({ element }) => ({ element, kind: "no-name", template: componentOf(element), facts: { label: labelBeside(element) } })),
    );
    return { examined: shown.length, faults, unsure: incomplete.map(({ element }) => element) };
  };
})();
