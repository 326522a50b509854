// Filling in fields. Each function answers with a `problem`, or with what Python must still do.
(q) => {
  const TYPED = /^(text|search|email|tel|url|password|number)$/;
  const FIELDS = "input:not([type=hidden]), textarea, select";

  // A target may name a field by its label, or by the component that wraps it.
  const fieldOf = (element) => {
    if (element.matches(FIELDS) || element.isContentEditable) return element;
    const inner = q.elementsIn(element).filter((each) => each.matches(FIELDS) || q.isEditor(each));
    return element.closest("label")?.control ?? (inner.length === 1 ? inner[0] : element);
  };
  const announce = (field) =>
    ["input", "change"].forEach((type) =>
      field.dispatchEvent(new Event(type, { bubbles: true, composed: true })),
    );
  const withField = (use) => (id, options) => {
    const reached = q.reach(id, options.again);
    return reached.id ? use(fieldOf(q.elementOf(reached.id)), options) : reached;
  };

  q.focus = withField((field) => (field.focus(), {}));

  q.prepareTyping = withField((field, { text, isSecret }) => {
    if (!field.matches("input, textarea") && !field.isContentEditable)
      return { problem: "it is not a text field" };
    if (field.readOnly) return { problem: "it is read-only" };
    if (isSecret) field.style.webkitTextSecurity = "disc"; // Keeps it out of screenshots.
    field.focus();
    if (field.localName === "input" && !TYPED.test(field.type)) {
      if (/^(checkbox|radio|file|button|submit|reset|image)$/.test(field.type))
        return { problem: "it is not a text field" };
      // A date, colour or slider has no text to replace. The native setter gets past React's own.
      const earlier = field.value;
      const { set } = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
      set.call(field, text);
      const isTaken =
        field.type === "range"
          ? Number(field.value) === Number(text)
          : field.value === text.toLowerCase() || field.value === text;
      if (!isTaken)
        return (set.call(field, earlier), { problem: `a ${field.type} field does not take that value` });
      return (announce(field), {});
    }
    if (field.isContentEditable) getSelection().selectAllChildren(field);
    else field.select();
    return q.holds(q.focused(), field) ? { needsKeys: true } : { problem: "it does not take the focus" };
  });

  q.choose = withField((field, { options }) => {
    if (!(field instanceof HTMLSelectElement)) return { isCustom: true };
    const all = [...field.options];
    const chosen = options.map(
      (wanted) =>
        all.find((each) => q.squeeze(each.label) === q.squeeze(wanted)) ??
        all.find((each) => each.value === wanted),
    );
    const lacking = chosen.findIndex((option) => !option || option.matches(":disabled"));
    if (lacking >= 0) {
      const offered = all
        .filter((each) => !each.matches(":disabled"))
        .slice(0, 20)
        .map((each) => `"${each.label}"`);
      return { problem: `it does not offer "${options[lacking]}", only ${offered.join(", ")}` };
    }
    if (chosen.length > 1 && !field.multiple) return { problem: "it takes one option only" };
    field.focus();
    for (const option of all) option.selected = chosen.includes(option);
    return (announce(field), {});
  });

  q.kindOf = (id) => {
    const field = q.elementOf(id) && fieldOf(q.elementOf(id));
    if (!field) return { problem: "it is no longer on the page" };
    const isToggle = /^(checkbox|radio|switch|menuitemcheckbox|menuitemradio)$/.test(q.roleOf(field));
    const states = q.statesOf(field);
    const isOpen = states.includes("expanded") || q.roleOf(field) === "listbox";
    return {
      id: q.idOf(field),
      type: isToggle ? "toggle" : field.type,
      isOn: states.includes("checked"),
      isOpen,
    };
  };
};
