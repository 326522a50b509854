// Rewrites the page in a language that nobody speaks, and back.
(() => {
  const { walk, elementsIn, closest } = __qaloop;
  const [PLAIN, ACCENTED] = ["aceinouyACEINOUY", "áçéíñöüýÅÇÉÎÑÖÜÝ"];
  const ALEF = 0x5d0;
  const KEPT = "script, style, pre, code, textarea, svg, [translate=no], [contenteditable=true]";
  const undoing = [];

  // Translations of short labels grow the most.
  const growthOf = (text) => (text.length <= 20 ? 0.5 : 0.3);
  const longer = (text) => {
    const growth = growthOf(text.trim());
    return text.replace(/\p{L}{2,}/gu, (word) => {
      const grown = word + word.toLowerCase().slice(0, Math.round(word.length * growth));
      return [...grown].map((letter) => ACCENTED[PLAIN.indexOf(letter)] ?? letter).join("");
    });
  };
  const mirrored = (text) =>
    text.replace(/[a-z]/gi, (letter) => String.fromCharCode(ALEF + (letter.charCodeAt(0) % 26)));
  const change = (owner, key, value) => {
    const old = owner[key];
    undoing.push(() => (owner[key] = old));
    owner[key] = value;
  };

  walk.speak = (language) => {
    const translate = language === "longer" ? longer : mirrored;
    if (language === "right-to-left") change(document.documentElement, "dir", "rtl");
    for (const element of elementsIn(document.body).concat(document.body)) {
      if (closest(element, (each) => each.matches(KEPT))) continue;
      if (element.matches("input[type=submit], input[type=button]"))
        change(element, "value", translate(element.value));
      for (const node of element.childNodes)
        if (node instanceof Text && node.data.trim()) change(node, "data", translate(node.data));
    }
  };
  walk.speakPlainly = () =>
    undoing
      .splice(0)
      .reverse()
      .forEach((undo) => undo());
})();
