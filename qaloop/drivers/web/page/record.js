// Tells what a person does, each time with a target that lasts. It runs only in a window that is recorded.
(q) => {
  const CONTROLS =
    "a[href], button, input, select, textarea, summary, label, [role], [onclick], [tabindex], [contenteditable]";
  const PARTS = /^(main|dialog|alertdialog|form|region|navigation|group|tabpanel|list|table|presentation|document)$/;
  const PICKED = /^(range|color|date|time|month|week|datetime-local)$/;
  const PRESSED = /^(button|submit|reset|image)$/;
  const KEYS = /^(Enter|Escape|Arrow\w+|Page\w+|Home|End|Delete|Backspace| )$/;
  const LEAST_DRAG = 12;
  const MOST_BYTES = 2 ** 20;
  const tell = (event) => window.__qaloopRecord(JSON.stringify(event));
  const heard = (types, listener) =>
    q.listen(window, types, (event) => event.isTrusted && listener(event, event.composedPath()[0]), {
      capture: true,
    });
  let secrets = [];
  const targetOf = (element) => (element instanceof Element && q.identify(q.idOf(element), secrets)?.target) || null;
  const isToggle = (element) => element.matches?.("input[type=checkbox], input[type=radio]");
  const isField = (element) =>
    element.isContentEditable || (element.matches?.("input, select, textarea, option") && !PRESSED.test(element.type));
  const controlAt = (element) =>
    q.closest(element, (node) => node.matches?.(CONTROLS) && !PARTS.test(q.roleOf(node))) ?? element;
  const modifiersOf = (event) => ["Control", "Meta", "Shift"].filter((key) => event.getModifierState(key));

  // Taken as the button goes down: by the click, the page may have changed.
  let press = null;
  let pointed = null;
  // "Show password" turns the field into an ordinary one.
  const passwordFields = new WeakSet();
  heard(["pointerdown", "keydown"], () =>
    q.elementsIn(document).forEach((each) => each.type === "password" && passwordFields.add(each)),
  );
  const isPassword = (field) =>
    field.type === "password" || passwordFields.has(field) || /-password/.test(field.autocomplete ?? "");
  heard(["pointermove"], (event, element) => (pointed = element));
  heard(["pointerdown"], (event, element) => {
    const control = controlAt(element);
    press = { control, target: targetOf(control), x: event.clientX, y: event.clientY };
    if (control instanceof HTMLCanvasElement) press.at = [event.offsetX, event.offsetY].map(Math.round);
  });
  const tellPress = (action, event) =>
    tell({ step: { do: action, target: press.target, at: press.at, modifiers: modifiersOf(event) } });

  // On the release too, since a page that acts on the press may never get a click.
  heard(["pointerup"], (event, element) => {
    if (!press || event.button !== 0) return;
    const { control, target } = press;
    const [dx, dy] = [event.clientX - press.x, event.clientY - press.y].map(Math.round);
    if (isField(control) || control.control) return;
    if (Math.hypot(dx, dy) < LEAST_DRAG || (q.holds(control, element) && control.matches("a, button")))
      tellPress("click", event);
    else if (getSelection().isCollapsed) tell({ step: { do: "drag", target, dx, dy } });
  });
  heard(["drop"], (event, element) => {
    if (press) tell({ step: { do: "drag", target: press.target, to: targetOf(element) } });
  });
  heard(["dblclick"], (event) => press && !isField(press.control) && tellPress("double_click", event));
  heard(["contextmenu"], (event) => press && !isField(press.control) && tellPress("right_click", event));

  // A field's name or text may follow what is typed, so it is known by how it was before.
  let entry = null;
  heard(["beforeinput"], (event, field) => {
    if (entry?.field !== field) entry = { field, target: targetOf(field) };
  });
  heard(["input"], (event, field) => {
    if (isToggle(field) || field instanceof HTMLSelectElement || field.type === "file") return;
    const text = field.isContentEditable ? field.innerText.replace(/\n$/, "") : field.value;
    if (PICKED.test(field.type)) return tell({ step: { do: "set", target: targetOf(field), value: text } });
    const isKnown = entry?.field === field;
    const isSecret = isPassword(field);
    if (isSecret) secrets = [text];
    const isCode = /one-time-code/.test(field.autocomplete ?? "") || /(^|[_-])t?otp/i.test(field.name ?? "");
    const secret = isSecret ? "password" : isCode ? "code" : undefined;
    tell({ step: { do: "type", target: isKnown ? entry.target : targetOf(field), text }, secret });
  });
  heard(["change"], async (event, field) => {
    const target = targetOf(field);
    if (isToggle(field)) tell({ step: { do: "set", target, value: field.checked } });
    else if (field instanceof HTMLSelectElement) {
      const labels = [...field.selectedOptions].map((option) => option.label);
      tell({ step: { do: "select", target, option: field.multiple ? labels : labels[0] } });
    } else if (field.type === "file" && field.files.length) {
      const [file, ...others] = field.files;
      const step = { do: "upload", target, file: [file, ...others].map((each) => each.name) };
      if (others.length || file.size > MOST_BYTES) return tell({ step });
      const bytes = new Uint8Array(await file.arrayBuffer());
      const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
      tell({ step: { ...step, file: file.name, content, encoding: "base64" } });
    }
  });

  const expectPointed = () => {
    if (!q.isLive(pointed)) return;
    const element = q.closest(pointed, (node) => node.matches?.("a[href], button, h1, h2, h3, h4")) ?? pointed;
    const target = targetOf(element);
    const text = q.squeeze(q.textOf(element));
    if (isToggle(element)) tell({ step: { expect: "state", target, state: "checked", equals: element.checked } });
    else if (element.matches("input, textarea") && isField(element) && !isPassword(element))
      tell({ step: { expect: "value", target, equals: element.value } });
    else if (text && !target?.name && !target?.text) tell({ step: { expect: "text", target, contains: text.slice(0, 200) } });
    else tell({ step: { expect: "visible", target } });
    element.animate({ boxShadow: ["0 0 0 4px #16a34a", "0 0 0 4px #16a34a00"] }, 900);
  };

  heard(["keydown"], (event, element) => {
    if (event.key === "F8" || event.key === "F9") {
      event.preventDefault();
      event.stopImmediatePropagation();
      return event.key === "F8" ? expectPointed() : tell({ wantsMail: true });
    }
    if (event.isComposing) return;
    // It may hide a password field in a closed shadow root.
    if (element.localName?.includes("-") && !element.shadowRoot && event.key.length === 1) return;
    const modifiers = modifiersOf(event);
    const isShortcut = (event.ctrlKey || event.metaKey) && event.key.length === 1;
    // It may be a letter of the password, typed after a click that missed its field.
    if (event.key.length === 1 && !isShortcut && document.querySelector("input[type=password]")) return;
    if (isField(element)) {
      // Other keys only change the field's value, which is told by itself.
      const isLineBreak = element.isContentEditable || element.localName === "textarea";
      const isListKey = /^Arrow(Up|Down)$/.test(event.key) && element.getAttribute("role") === "combobox";
      const sends = event.key === "Enter" && (!isLineBreak || event.ctrlKey || event.metaKey);
      if (!(sends || isListKey || event.key === "Escape")) return;
    } else if (isShortcut ? /^[lrtwn]$/i.test(event.key) : event.altKey || !(KEYS.test(event.key) || event.key.length === 1))
      return; // The browser's own, or one that only moves the focus.
    const key = [...modifiers, event.key === " " ? "Space" : event.key].join("+");
    const target = element === document.body ? undefined : entry?.field === element ? entry.target : targetOf(element);
    tell({ step: { do: "press", key, target } });
  });
};
