// What the DOM knows about why a click on a control may rightly do nothing.
(() => {
  const { walk, elementOf, elementsIn, closest } = __qaloop;
  const ACTIVE = /(^|[\s_-])(active|current|selected|checked|on|disabled|inactive)($|[\s_-])/i;
  const CURRENT = "[aria-current]:not([aria-current=false]), [data-state=active], [data-active], [data-selected]";

  // A page with no script is a mock-up, or leaves everything to the browser.
  const isScripted = () =>
    elementsIn(document).some(
      (each) =>
        each.matches("script:not([type*=json])") || each.getAttributeNames().some((name) => name.startsWith("on")),
    );
  const isMarkedActive = (element) =>
    [element, element.parentElement].some(
      (each, isParent) =>
        each &&
        (!isParent || each.children.length === 1) &&
        (each.matches(CURRENT) || ACTIVE.test(each.getAttribute("class") ?? "")),
    );
  // A link has the hand unless its author took that away.
  const looksDisabled = (element) => {
    const { cursor, opacity } = getComputedStyle(element);
    return /not-allowed|help/.test(cursor) || (cursor === "default" && element.matches("a[href]")) || opacity <= 0.5;
  };

  // A style sheet needs no script to open a list on hover, but a finger cannot hover.
  const isMenuForAMouse = (element) => {
    const list = element.nextElementSibling;
    return matchMedia("(hover: none)").matches && list?.querySelector("a[href]") && !list.checkVisibility();
  };

  walk.excuseOf = (id) => {
    const element = elementOf(id);
    if (!element) return null;
    const anchor = decodeURIComponent(element.hash?.slice(1) ?? "");
    if (!isScripted() && !isMenuForAMouse(element)) return "unscripted";
    if (isMarkedActive(element) || looksDisabled(element)) return "active";
    if (anchor && (document.getElementById(anchor) || document.getElementsByName(anchor).length)) return "anchor";
    if (element.matches("[aria-describedby], [draggable=true], [aria-roledescription], [type=reset], [type=file]"))
      return "other use";
    if (__qaloop.listensFor(element, ["dblclick", "contextmenu", "mouseenter", "mouseover", "dragstart", "keydown"]))
      return "other use";
    if (
      closest(element, (each) =>
        each.matches("pre, code, figure, [class*=example], [class*=preview], [class*=demo]:not(body)"),
      )
    )
      return "sample";
    return element.form && /submit|image/.test(element.type) ? "submits" : "";
  };
})();
