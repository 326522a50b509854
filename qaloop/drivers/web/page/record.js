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
  // An event names only the host of a closed shadow root.
  const innermost = (event, element = event.composedPath()[0]) => {
    const root = q.shadowOf(element);
    const inner = "clientX" in event ? root?.elementFromPoint(event.clientX, event.clientY) : root?.activeElement;
    return inner && root.contains(inner) ? innermost(event, inner) : element;
  };
  const heard = (types, listener) =>
    q.listen(window, types, (event) => event.isTrusted && listener(event, innermost(event)), { capture: true });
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
    const box = control.getBoundingClientRect();
    press = { control, box, target: targetOf(control), x: event.clientX, y: event.clientY };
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
    // A button that came along with the pointer is a handle. One that stayed got a shaky click.
    const box = control.getBoundingClientRect();
    const hasStayed = Math.hypot(box.x - press.box.x, box.y - press.box.y) < LEAST_DRAG / 2;
    const isShaky = hasStayed && q.holds(control, element) && control.matches("a, button");
    if (Math.hypot(dx, dy) < LEAST_DRAG || isShaky) tellPress("click", event);
    else if (!hasStayed || getSelection().isCollapsed) tell({ step: { do: "drag", target, dx, dy } });
  });
  // What comes from outside the window, as a file does, has no target, and is told as lost.
  let dragged = null;
  heard(["dragstart"], (event, element) => (dragged = targetOf(element)));
  heard(["dragend"], () => (dragged = null));
  heard(["drop"], (event, element) => tell({ step: { do: "drag", target: dragged, to: targetOf(element) } }));
  heard(["dblclick"], (event) => press && !isField(press.control) && tellPress("double_click", event));
  heard(["contextmenu"], (event) => press && !isField(press.control) && tellPress("right_click", event));

  // A field's name or text may follow what is typed, so it is known by how it was before.
  let entry = null;
  heard(["beforeinput"], (event, field) => {
    if (entry?.field !== field) entry = { field, target: targetOf(field) };
  });
  // A closed shadow root that came with the HTML stays unseen, and its host may hide a password.
  let lostField = null;
  heard(["input"], (event, field) => {
    if (!isField(field)) {
      if (lostField !== field) tell({});
      lostField = field;
      return;
    }
    if (field.type === "file") return tellUpload(field);
    if (isToggle(field)) return tell({ step: { do: "set", target: targetOf(field), value: field.checked } });
    if (field instanceof HTMLSelectElement) {
      const labels = [...field.selectedOptions].map((option) => option.label);
      return tell({ step: { do: "select", target: targetOf(field), option: field.multiple ? labels : labels[0] } });
    }
    const text = field.isContentEditable ? field.innerText.replace(/\n$/, "") : field.value;
    if (PICKED.test(field.type)) return tell({ step: { do: "set", target: targetOf(field), value: text } });
    const isKnown = entry?.field === field;
    const isSecret = isPassword(field);
    if (isSecret) secrets = [text];
    const isCode = /one-time-code/.test(field.autocomplete ?? "") || /(^|[_-])t?otp/i.test(field.name ?? "");
    const secret = isSecret ? "password" : isCode ? "code" : undefined;
    tell({ step: { do: "type", target: isKnown ? entry.target : targetOf(field), text }, secret });
  });

  // By the field that a script opened: the control whose click made it do so.
  const openers = new WeakMap();
  const tellUpload = async (field) => {
    const [file, ...others] = field.files;
    if (!file) return;
    const target = openers.get(field) ?? targetOf(field);
    const step = { do: "upload", target, file: [file, ...others].map((each) => each.name) };
    tell({ step }); // At once, since the page may leave before the file is read.
    if (others.length || file.size > MOST_BYTES) return;
    const bytes = new Uint8Array(await file.arrayBuffer());
    const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    tell({ step: { ...step, file: file.name, content, encoding: "base64" } });
  };
  const onInputOutside = ({ isTrusted, target }) => isTrusted && !target.isConnected && tellUpload(target);
  // Such a field is often never put into the page, and then no event of it reaches the window.
  for (const name of ["click", "showPicker"]) {
    const open = HTMLInputElement.prototype[name];
    HTMLInputElement.prototype[name] = function () {
      if (this.type === "file" && press && !isField(press.control) && !press.control.control) {
        openers.set(this, press.target);
        q.listen(this, ["input"], onInputOutside);
      }
      return open.call(this);
    };
  }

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

  // The host of an unseen shadow root gets the keys for the fields in it, though it cannot have the focus.
  const mayHideAField = (element) => {
    const takesFocus = element.tabIndex >= 0 || element.hasAttribute("tabindex") || element.isContentEditable;
    return element.localName.includes("-") || !(takesFocus || element === document.body);
  };

  heard(["keydown"], (event, element) => {
    if (event.key === "F8" || event.key === "F9") {
      event.preventDefault();
      event.stopImmediatePropagation();
      return event.key === "F8" ? expectPointed() : tell({ wantsMail: true });
    }
    if (event.isComposing) return;
    if (event.key.length === 1 && mayHideAField(element)) return;
    const modifiers = modifiersOf(event);
    const isShortcut = (event.ctrlKey || event.metaKey) && event.key.length === 1;
    // It may be a letter of the password, typed after a click that missed its field.
    if (event.key.length === 1 && !isShortcut && q.elementsIn(document).some(isPassword)) return;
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
