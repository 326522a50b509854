// Speaks to the app's object in either of its shapes: call(tool, json), or one method a verb.
async ([name, verb, given]) => {
  const isOne = (each) =>
    typeof each === "object" && each?.window !== each && [each?.call, each?.snapshot].some((it) => it instanceof Function);
  const found = (key) => {
    try {
      return key !== "__qaloop" && isOne(window[key]);
    } catch {
      return false; // A frame of another origin.
    }
  };
  const names = name ? [name].filter(found) : Object.getOwnPropertyNames(window).filter(
    (key) => "value" in Object.getOwnPropertyDescriptor(window, key) && found(key),
  );
  if (names.length !== 1) return JSON.stringify({ names });
  const app = window[names[0]];
  const area = (each) => each.clientWidth * each.clientHeight;
  const [canvas] = [...document.querySelectorAll("canvas")].sort((one, other) => area(other) - area(one));
  const frames = async (count) => {
    while (count--) await __qaloop.nextFrame();
  };

  const byMethod = {
    snapshot: () => app.snapshot(),
    click: () => app.click(given.label),
    type: () => app.type(given.text),
    key: () => app.key(given.key),
    idle: () => app.idle(),
  };
  const tool = { snapshot: "ui_snapshot", click: "ui_click", type: "ui_type", key: "ui_press" }[verb];
  const takesRefs = !(app.snapshot instanceof Function);
  const { x, y } = canvas?.getBoundingClientRect() ?? { x: 0, y: 0 };
  const told = { names, takesRefs, origin: [x, y], title: document.title, size: [innerWidth, innerHeight] };
  const page = document.scrollingElement;
  const clips = (each) => each && /hidden|clip/.test(getComputedStyle(each).overflowY);
  told.scrolls =
    (page?.scrollHeight > innerHeight || page?.scrollWidth > innerWidth) &&
    ![document.documentElement, document.body].some(clips);
  if (verb === "focus") {
    if (document.activeElement === document.body) canvas?.focus({ preventScroll: true });
  } else if (verb === "wait") {
    await frames(3);
  } else if (takesRefs ? !tool : !(app[verb] instanceof Function)) {
    told.isUnknown = true;
  } else {
    try {
      told.answer = await (takesRefs ? app.call(tool, JSON.stringify(given)) : byMethod[verb]());
    } catch (error) {
      told.answer = `error: ${error?.message ?? error}`;
    }
    if (verb !== "snapshot" && verb !== "idle") await frames(4); // Input waits in a queue, one event a frame.
  }
  return JSON.stringify(told);
}
