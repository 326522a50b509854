// The forms that Enter should submit, and what it does in one instead. No form is really sent.
(() => {
  const { walk, elementOf, elementsIn, isVisible, closest, idOf } = __qaloop;
  const LINES = /^(text|search|email|url|tel|password|number)$/;
  const BUTTONS = "button, input[type=submit], input[type=button], input[type=image], [role=button]";
  const CHOOSERS =
    "[list], [role=combobox], [aria-autocomplete], [aria-haspopup], [aria-controls], [readonly], :disabled";
  const MOST_FIELDS = 2;
  let trial = null;

  const nameOf = (button) => (button.innerText || button.value || button.ariaLabel || "").trim();
  const isLine = (element) =>
    element.localName === "input" && LINES.test(element.type) && !element.matches(CHOOSERS) && isVisible(element);
  // A login is a form to its user, with or without the element.
  const formOf = (field) =>
    field.form ??
    closest(field, (each) => each.matches("[role=form], [role=search], search")) ??
    closest(
      field,
      (each) =>
        each.querySelectorAll("input").length <= 4 &&
        each.querySelector("[type=password]") &&
        each.querySelector(BUTTONS),
    );
  const buttonsOf = (form) =>
    [...new Set([...form.querySelectorAll(BUTTONS), ...(form.elements ?? [])])].filter((each) =>
      each.matches(BUTTONS),
    );
  const isSubmit = (button) => button.type === "submit" || button.type === "image";

  walk.formsToEnter = (only, submitting) => {
    const forms = Map.groupBy(elementsIn(document).filter(isLine), formOf);
    forms.delete(null);
    return [...forms].flatMap(([form, fields]) => {
      const buttons = buttonsOf(form);
      const named = buttons.filter((each) => isVisible(each) && new RegExp(submitting, "i").test(nameOf(each)));
      const main =
        named.find(isSubmit) ??
        buttons.find((each) => each.matches("[type=submit]") && isVisible(each)) ??
        named.at(-1);
      const first = form.elements && buttons.find(isSubmit);
      const tried = fields.filter((field) => !only || only.includes(idOf(field))).slice(0, MOST_FIELDS);
      if (!main || !tried.length) return [];
      // The browser presses the form's first submit button, so a stray one is the cause wherever it is used.
      const isStray = first && first !== main;
      const template = isStray ? walk.partOf(first) : `${walk.templateOf(form)} ${nameOf(main)}`;
      const facts = { main: idOf(main), button: nameOf(main), stray: isStray ? nameOf(first) || first.title || "(no name)" : "" };
      return [tried.map((element) => walk.suspectOf({ element, kind: "enter-ignored", template, facts }, new Map()))];
    });
  };

  walk.beginEnter = (fieldId, mainId) => {
    const [field, main] = [fieldId, mainId].map(elementOf);
    if (!field) return null;
    if (!main || __qaloop.isDisabled(main)) return false;
    const ending = new AbortController();
    const own = (trial = { ending, isSubmitted: false, isStrayPressed: false });
    const listen = (type, listener) => addEventListener(type, listener, { capture: true, signal: ending.signal });
    const hold = (event) => {
      own.isSubmitted = true;
      event.preventDefault();
      event.stopImmediatePropagation();
    };
    listen("submit", hold);
    if (field.form && !field.form.noValidate) {
      const { form } = field; // Its other fields are empty, which must not stop the browser.
      form.noValidate = true;
      ending.signal.addEventListener("abort", () => (form.noValidate = false));
    }
    listen("click", (event) => (event.composedPath().includes(main) ? hold(event) : (own.isStrayPressed = true)));
    return walk.giveFocus(field);
  };
  walk.endEnter = () => {
    const [ended] = [trial, (trial = null)];
    ended?.ending.abort();
    return ended && { isSubmitted: ended.isSubmitted, isStrayPressed: ended.isStrayPressed };
  };
})();
