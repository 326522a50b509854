// Every control has a name that a screen reader can say.
(() => {
  const { checks, runAxe, templateOf } = __qaloop.walk;
  const RULES = [
    "aria-command-name", "aria-input-field-name", "aria-toggle-field-name", "button-name", "input-button-name",
    "input-image-alt", "label", "link-name", "select-name", "summary-name",
  ];

  checks.unnamed_control = async () => {
    const { examined, failed, unsure } = await runAxe(RULES);
    const faults = failed.map(({ element }) => ({ element, kind: "no-name", template: templateOf(element) }));
    return { examined, faults, unsure };
  };
})();
