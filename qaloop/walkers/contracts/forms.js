// Forms as tools: their limits, filling them in past those limits, and what the page then says.
(() => {
  const { walk, isVisible, idOf, nameOf, squeeze } = __qaloop;
  const NOT_FIELDS = /^(hidden|submit|button|reset|image|file|fieldset|output|object)$/;
  const COMPLAINTS = "[aria-invalid=true], [class*=error i], [class*=invalid i], [class*=danger i], [class*=warning i]";
  const attribute = (element, name) => Element.prototype.getAttribute.call(element, name); // Fields shadow a form's own members.
  const elementsOf = (form) => [...Object.getOwnPropertyDescriptor(HTMLFormElement.prototype, "elements").get.call(form)];

  const isField = (each) =>
    each.name && each.type && !NOT_FIELDS.test(each.type) && !each.matches(":disabled, [readonly]") &&
    (isVisible(each) || [...(each.labels ?? [])].some(isVisible));
  const fieldsOf = (form) => Map.groupBy(elementsOf(form).filter(isField), (each) => each.name);
  const buttonOf = (form, submitting) => {
    const buttons = elementsOf(form).filter((each) => /^(submit|image)$/.test(each.type) && isVisible(each));
    return buttons.find((each) => new RegExp(submitting, "i").test(nameOf(each))) ?? buttons[0];
  };
  const takesEnter = (form) =>
    elementsOf(form).find((each) => isField(each) && each.matches("input:not([type=radio], [type=checkbox])"));
  const slug = (words) => words.toLowerCase().replace(/[^\p{L}]+/gu, "_").replace(/^_|_$/g, "").slice(0, 40);
  const formsByName = (submitting) => {
    const forms = new Map();
    for (const form of document.forms) {
      const button = buttonOf(form, submitting);
      if (!fieldsOf(form).size || !(button || takesEnter(form) || attribute(form, "toolname"))) continue;
      const names = [attribute(form, "aria-label"), attribute(form, "name"), attribute(form, "id"), button && nameOf(button)];
      const name = attribute(form, "toolname") || slug(names.find((each) => each && slug(each)) ?? "form");
      const copies = [...forms.keys()].filter((each) => each.replace(/_\d+$/, "") === name).length;
      forms.set(copies ? `${name}_${copies + 1}` : name, form);
    }
    return forms;
  };

  const describe = ([name, group]) => {
    const [first] = group;
    const choices = first.options ? [...first.options].filter((each) => !each.disabled) : /^(radio|checkbox)$/.test(first.type) && group;
    const limits = ["min", "max", "step", "pattern", "minlength", "maxlength"].filter((each) => first.hasAttribute(each));
    return {
      name,
      type: first.type === "checkbox" && group.length > 1 ? "select-multiple" : first.type,
      label: nameOf(first),
      is_secret: first.type === "password" || /password|one-time-code|cc-/.test(first.autocomplete),
      required: group.some((each) => each.required),
      value: /^(radio|checkbox)$/.test(first.type) ? (group.find((each) => each.checked)?.value ?? "") : first.value,
      options: choices ? choices.map((each) => each.value).filter(Boolean) : null,
      ...Object.fromEntries(limits.map((each) => [each, first.getAttribute(each)])),
    };
  };
  walk.formTools = (submitting) =>
    [...formsByName(submitting)].map(([name, form]) => ({
      name,
      description: attribute(form, "tooldescription") ?? "",
      button: buttonOf(form, submitting) ? nameOf(buttonOf(form, submitting)) : "",
      is_declared: Boolean(attribute(form, "toolname")),
      is_get: attribute(form, "method")?.toLowerCase() !== "post",
      fields: [...fieldsOf(form)].map(describe),
    }));

  const give = (group, given) => {
    const [first] = group;
    const wanted = [given ?? []].flat().map((each) => (typeof each === "object" ? JSON.stringify(each) : String(each)));
    if (first.options) {
      for (const value of wanted) if (![...first.options].some((each) => each.value === value)) first.add(new Option(value, value));
      first.selectedIndex = -1;
      for (const option of first.options) if (wanted.includes(option.value)) option.selected = true;
    } else if (/^(radio|checkbox)$/.test(first.type)) {
      const odd = typeof given !== "boolean" && wanted.find((value) => !group.some((each) => each.value === value));
      if (odd) first.value = odd;
      for (const each of group) each.checked = given === true || wanted.includes(each.value);
    } else {
      // Not `first.value =`, which React takes for its own doing and then ignores.
      const set = Object.getOwnPropertyDescriptor(first.localName === "input" ? HTMLInputElement.prototype : HTMLTextAreaElement.prototype, "value").set;
      const text = wanted[0] ?? "";
      set.call(first, text);
      if (first.value !== text && first.localName === "input") {
        first.type = "text";
        set.call(first, text);
      }
    }
    for (const each of group) for (const type of ["input", "change"]) each.dispatchEvent(new Event(type, { bubbles: true }));
  };
  // A required field that the input leaves out is emptied; any other stays as it is.
  walk.fillForm = (submitting, name, input) => {
    const form = formsByName(submitting).get(name);
    if (!form) return null;
    const fields = fieldsOf(form);
    for (const [key, group] of fields) if (key in input || group.some((each) => each.required)) give(group, input[key]);
    Element.prototype.setAttribute.call(form, "novalidate", "");
    const button = buttonOf(form, submitting);
    return { button: button && idOf(button), field: idOf(takesEnter(form) ?? [...fields.values()][0][0]) };
  };

  walk.pageSays = () => ({
    lines: (document.body?.innerText ?? "").slice(0, 300_000).split(/[\n\t]/).map(squeeze).filter(Boolean),
    complaints: [...document.querySelectorAll(COMPLAINTS)]
      .filter((each) => isVisible(each) && !each.matches("button, a, input[type=submit], input[type=button]"))
      .map((each) => squeeze(each.innerText ?? "") || (each.matches("input, select, textarea") ? `${each.name} is marked` : ""))
      .filter(Boolean),
    loadedAt: performance.timeOrigin,
    items: [...document.querySelectorAll("li, tr, article")].length,
  });
})();
