// Text stands out from its background as much as WCAG AA asks.
(() => {
  const { checks, runAxe } = __qaloop.walk;

  checks.contrast = async () => {
    const { examined, failed, unsure } = await runAxe(["color-contrast"]);
    const faults = failed.map(({ element, any: [{ data }] }) => ({
      element,
      kind: "low-contrast",
      template: `${data.fgColor} on ${data.bgColor}`,
      facts: {
        colour: data.fgColor,
        background: data.bgColor,
        ratio: data.contrastRatio,
        needed: parseFloat(data.expectedContrastRatio),
      },
    }));
    return { examined, faults, unsure };
  };
})();
