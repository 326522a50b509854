// What the DOM says about each field, beyond its name. A handle is an element's id or a node's ref.
(handles) => {
  const COMPLAINT = "[role=alert], [class*=error i], [class*=invalid i], [class*=danger i]";
  const FIELDS = "input:not([type=hidden]), select, textarea";
  const CONTROLS = "a[href], button, [role=button]"; // A red one cancels or deletes.
  const shown = (element) => (element?.checkVisibility() ? (element.innerText ?? "").trim() : "");

  // In the largest box that holds no other field.
  const complaintBeside = (field) => {
    let box = field;
    while (box.parentElement?.querySelectorAll(FIELDS).length === 1 && !box.matches("form, body"))
      box = box.parentElement;
    const complaints = [...box.querySelectorAll(COMPLAINT)];
    return complaints.filter((each) => !each.contains(field) && !each.matches(CONTROLS)).map(shown);
  };
  const describing = (field, attribute) =>
    (field.getAttribute(attribute) ?? "").split(/\s+/).map((id) => shown(field.ownerDocument.getElementById(id)));

  return handles.map((handle) => {
    const field = __qaloop.elementOf(handle) ?? __qaloop.elementOfRef(handle);
    if (!field) return null;
    const { type = "", name = "", min = "", max = "", maxLength = 0, minLength = 0 } = field;
    const isMarked = field.getAttribute("aria-invalid") === "true";
    const told = isMarked ? [...describing(field, "aria-errormessage"), ...describing(field, "aria-describedby")] : [];
    return {
      type: /^text/.test(type) ? "" : String(type),
      name: String(name),
      min: String(min),
      max: String(max),
      length: Math.max(0, maxLength),
      least_length: Math.max(0, minLength),
      pattern: field.getAttribute("pattern") ?? "",
      placeholder: field.getAttribute("placeholder") ?? "",
      accept: field.getAttribute("accept") ?? "",
      autocomplete: field.getAttribute("autocomplete") ?? "",
      is_required: field.required === true || field.getAttribute("aria-required") === "true",
      browsers_complaint: field.willValidate && !field.form?.noValidate ? field.validationMessage : "",
      complaint: [...new Set([...complaintBeside(field), ...told])].filter(Boolean).join(" ").slice(0, 500),
    };
  });
}
