// A small immediate-mode toolkit: the app describes its widgets anew for each frame.
// A widget is { role, name, value, box: [x, y, width, height], children, onClick, onEdit, onEnter }.
const ui = (() => {
  const THEMES = {
    light: { page: "#f7f5f0", card: "#ffffff", ink: "#24211c", line: "#cfc9bd", accent: "#2f5fd0", onAccent: "#ffffff" },
    dark: { page: "#17181c", card: "#24262c", ink: "#ecebe7", line: "#4a4d57", accent: "#8fb0ff", onAccent: "#12141a" },
  };
  const canvas = document.querySelector("canvas");
  const pen = canvas.getContext("2d");
  const dark = matchMedia("(prefers-color-scheme: dark)");
  let describe = () => [];
  let widgets = [];
  let focus = null;
  let isAllSelected = false;

  const all = (some = widgets) => some.flatMap((each) => [each, ...all(each.children ?? [])]);
  const focused = () => all().find((each) => each.id === focus && each.onEdit);

  function shape([x, y, width, height], fill, stroke) {
    pen.beginPath();
    pen.roundRect(x + 0.5, y + 0.5, width - 1, height - 1, 7);
    Object.assign(pen, { fillStyle: fill, strokeStyle: stroke });
    pen.fill();
    pen.stroke();
  }

  function write(words, [x, y, width, height], colour, { size = 15, inset = 0, isCentred = false } = {}) {
    Object.assign(pen, { font: `${size}px sans-serif`, fillStyle: colour, textBaseline: "middle" });
    pen.textAlign = isCentred ? "center" : "left";
    let shown = words;
    while (shown.length > 1 && pen.measureText(shown).width > width - 2 * inset) shown = `${shown.slice(0, -2)}…`;
    pen.fillText(shown, isCentred ? x + width / 2 : x + inset, y + height / 2);
  }

  function paint(widget, theme) {
    const { role, box, name = "", value = "" } = widget;
    if (role === "button") {
      shape(box, widget.isMain ? theme.accent : theme.card, widget.isMain ? theme.accent : theme.line);
      write(widget.caption ?? name, box, widget.isMain ? theme.onAccent : theme.ink, { isCentred: true });
    } else if (role === "textbox") {
      shape(box, theme.card, widget.id === focus ? theme.accent : theme.line);
      write(value, box, theme.ink, { inset: 10 });
    } else if (role === "checkbox") {
      shape([box[0], box[1] + 5, 18, 18], widget.checked ? theme.accent : theme.card, theme.line);
      write(name, [box[0] + 26, box[1], box[2] - 26, box[3]], theme.ink);
    } else if (role === "text") write(value, box, theme.ink, { size: widget.size });
    else if (role !== "list") shape(box, theme.card, theme.line);
  }

  function draw() {
    const theme = THEMES[dark.matches ? "dark" : "light"];
    Object.assign(canvas, { width: innerWidth, height: innerHeight });
    widgets = describe(innerWidth, innerHeight);
    pen.fillStyle = theme.page;
    pen.fillRect(0, 0, innerWidth, innerHeight);
    for (const each of all()) paint(each, theme);
  }

  function click(x, y) {
    const holds = ({ box }) => x >= box[0] && x < box[0] + box[2] && y >= box[1] && y < box[1] + box[3];
    const top = all().findLast(holds);
    [focus, isAllSelected] = [top?.id, false];
    top?.onClick?.();
    draw();
  }

  function type(text) {
    const field = focused();
    field?.onEdit((isAllSelected ? "" : field.value) + text);
    isAllSelected = false;
    draw();
  }

  function press(key) {
    const field = focused();
    if (key === "Backspace") field?.onEdit(isAllSelected ? "" : [...field.value].slice(0, -1).join(""));
    if (key === "Enter") field?.onEnter?.();
    isAllSelected = key.toLowerCase() === "ctrl+a";
    draw();
  }

  canvas.addEventListener("click", (event) => click(event.offsetX, event.offsetY));
  canvas.addEventListener("keydown", ({ key, ctrlKey }) =>
    ctrlKey ? press(`Ctrl+${key}`) : [...key].length === 1 ? type(key) : press(key),
  );
  addEventListener("resize", draw);
  dark.addEventListener("change", draw);

  return {
    run(app) {
      describe = app;
      draw();
    },
    click,
    type,
    press,
    all,
    widgets: () => widgets,
    focus: () => focus,
  };
})();
