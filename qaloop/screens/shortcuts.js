// The texts in which a page may name its keys, besides those that a tree shows.
() => {
  const all = (selector, read) => [...document.querySelectorAll(selector)].slice(0, 200).map(read);
  const keys = (element) => element.getAttribute("aria-keyshortcuts").split(/\s+/);
  // <kbd>Ctrl</kbd>+<kbd>K</kbd> is one shortcut.
  const withNext = (kbd) => {
    const next = kbd.nextElementSibling;
    const isHeld = /^(ctrl|control|alt|shift|cmd|⌘)$/i.test(kbd.textContent.trim()) && next?.localName === "kbd";
    return isHeld ? `${kbd.textContent.trim()}+${withNext(next)}` : kbd.textContent.trim();
  };
  return {
    keys: [
      ...all("[aria-keyshortcuts]", keys).flat(),
      ...all("[accesskey]", (element) => `Alt+${element.accessKey}`),
      ...all("kbd", withNext),
    ],
    texts: [...all("[title]", (each) => each.getAttribute("title")), ...all("[placeholder]", (each) => each.getAttribute("placeholder"))],
  };
}
