// Every picture has a text alternative, or says that it is decoration.
(() => {
  const { checks, askAxe, templateOf, widthOf, heightOf } = __qaloop.walk;
  const RULES = ["image-alt", "role-img-alt", "svg-img-alt"];
  const SMALLEST = 24; // Anything smaller is a bullet or a spacer.

  // A picture in a control is judged with the control.
  const isPicture = ({ element, box, control, isShown }) =>
    (element.localName === "img" || element.role === "img") &&
    isShown &&
    !control &&
    Math.min(widthOf(box), heightOf(box)) >= SMALLEST;

  checks.unnamed_image = async (scene) => {
    const looks = new Map([...scene.parts.values()].filter(isPicture).map(({ element }) => [element, ""]));
    const { failed, incomplete } = await askAxe(RULES, looks, scene.memory);
    const faults = failed.map(({ element }) => ({ element, kind: "no-alternative", template: templateOf(element) }));
    return { examined: scene.parts.size, faults, unsure: incomplete.map(({ element }) => element) };
  };
})();
