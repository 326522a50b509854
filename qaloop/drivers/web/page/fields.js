// Filling in fields. Each function answers with a `problem`, or with what Python must still do.
(q) => {
  const TYPED = /^(text|search|email|tel|url|password|number)$/;
  const FIELDS = "input:not([type=hidden]), textarea, select";
  const ENTRIES = ["beforeinput", "input", "change", "keydown", "keypress", "keyup"];
  const FOCUS_MS = 200; // A mask places its caret with a timer this short.
  const KEY_MS = 120; // A person's keys are further apart than this.

  // A target may name a field by its label, or by the component that wraps it.
  const fieldOf = (element) => {
    if (element.matches(FIELDS) || element.isContentEditable || element.editContext) return element;
    const inner = q.elementsIn(element).filter((each) => each.matches(FIELDS) || q.isEditor(each));
    // A date in parts is typed from its first part on.
    const parts = inner.filter((each) => q.roleOf(each) === "spinbutton" && each.isContentEditable);
    return element.closest("label")?.control ?? parts[0] ?? (inner.length === 1 ? inner[0] : element);
  };
  const announce = (field) =>
    ["input", "change"].forEach((type) =>
      field.dispatchEvent(new Event(type, { bubbles: true, composed: true })),
    );
  const withField = (use, events) => (id, options) => {
    const reached = q.reach(id, options.again, events);
    return reached.id ? use(fieldOf(q.elementOf(reached.id)), options) : reached;
  };

  // The last entry, kept to see whether a page that was still starting has missed or undone it.
  let entry = null;
  const listenersOf = (field) => {
    const nodes = [document];
    q.closest(field, (node) => void nodes.push(node));
    return nodes.filter((node) => q.listensFor(node, ["input", "change"]));
  };
  const beginEntry = (field, again) =>
    (entry = {
      field,
      again,
      earlier: q.fieldValue(field),
      listeners: listenersOf(field),
      at: q.now(),
      frames: q.frames,
    });
  q.endEntry = () => void (entry && (entry.entered = q.fieldValue(entry.field)));
  q.wasEntryLost = () => {
    const [last, found] = [entry, entry && q.current(q.idOf(entry.field), entry.again)];
    entry = null;
    if (!found || last.listeners.some((node) => node !== document)) return false;
    const field = fieldOf(found);
    const isUndone = last.entered !== last.earlier && q.fieldValue(field) === last.earlier;
    const isHeardNow = listenersOf(field).some((node) => !last.listeners.includes(node));
    return isHeardNow || (isUndone && !last.listeners.length && !q.listensFor(field, ENTRIES));
  };

  // Lets a mask answer the last key before the next one comes. False if the page does nothing of the kind.
  q.afterKey = async () => {
    if (!entry) return false;
    const { at, frames } = entry;
    const hasTimers = q.timersSince(at).some((delay) => delay <= KEY_MS);
    await q.afterTimers(at, KEY_MS);
    const [wantsFrame, isRewritten] = [q.frames !== frames, q.fieldValue(entry.field)?.length > 1];
    if (wantsFrame) await q.nextFrame();
    Object.assign(entry, { at: q.now(), frames: q.frames });
    return hasTimers || wantsFrame || isRewritten;
  };

  q.focus = withField((field) => (field.focus(), {}));

  q.prepareTyping = withField(async (field, { text, isSecret, again }) => {
    if (!field.matches("input, textarea") && !field.isContentEditable && !field.editContext)
      return { problem: "it is not a text field" };
    if (field.readOnly) return { problem: "it is read-only" };
    if (isSecret) field.style.webkitTextSecurity = "disc"; // Keeps it out of screenshots.
    const [mark, frames, wasEmpty] = [q.now(), q.frames, !q.fieldValue(field)];
    field.focus();
    await q.afterTimers(mark, FOCUS_MS);
    if (q.frames !== frames) await q.nextFrame();
    beginEntry(field, again);
    if (field.localName === "input" && !TYPED.test(field.type)) {
      if (/^(checkbox|radio|file|button|submit|reset|image)$/.test(field.type))
        return { problem: "it is not a text field" };
      // A date, colour or slider has no text to replace. The native setter gets past React's own.
      const earlier = field.value;
      const { set } = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
      set.call(field, text);
      // A date that does not fit is emptied, and one that does may be written otherwise, as without its seconds.
      const isTaken =
        field.type === "range"
          ? Number(field.value) === Number(text)
          : field.type === "color"
            ? field.value === text.toLowerCase()
            : Boolean(field.value) === Boolean(text);
      if (!isTaken)
        return (set.call(field, earlier), { problem: `a ${field.type} field does not take that value` });
      return (announce(field), q.endEntry(), {});
    }
    // What a mask has drawn into an empty field is not there to be replaced, and the mask has placed the caret.
    if (field.editContext) field.editContext.updateSelection(0, field.editContext.text.length);
    else if (field.isContentEditable) getSelection().selectAllChildren(field);
    else if (!wasEmpty) field.select();
    if (!q.holds(q.focused(), field)) return { problem: "it does not take the focus" };
    // An editor keeps its own selection, and its input holds only a part of the text, if any.
    const isEditor = Boolean(field.editContext) || (field.localName === "textarea" && q.isStandIn(field));
    return { needsKeys: true, isEditor };
  }, ENTRIES);

  q.choose = withField((field, { options, again }) => {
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
    beginEntry(field, again);
    for (const option of all) option.selected = chosen.includes(option);
    return (announce(field), q.endEntry(), {});
  }, ENTRIES);

  q.kindOf = (id) => {
    const field = q.elementOf(id) && fieldOf(q.elementOf(id));
    if (!field) return { problem: "it is no longer on the page" };
    const isToggle = /^(checkbox|radio|switch|menuitemcheckbox|menuitemradio)$/.test(q.roleOf(field));
    const states = q.statesOf(field);
    if (isToggle) q.awaitClick(field);
    const isOpen = states.includes("expanded") || q.roleOf(field) === "listbox";
    return {
      id: q.idOf(field),
      type: isToggle ? "toggle" : field.type,
      isOn: states.includes("checked"),
      isOpen,
      isRadio: field.type === "radio",
      // A dialog's button may use a hidden file field that lies outside it.
      isEnabled:
        !q.isDisabled(field) &&
        (field.type !== "file" || !q.isVisible(field) || q.usability().isUsable(field)),
      takesText: field.matches("input:not([readonly], [aria-readonly=true], [inputmode=none])"),
    };
  };
};
