// The second shape: one method a verb, a snapshot in JSON, and input that takes effect a little later.
const queue = [];
setInterval(() => queue.shift()?.(), 30);
const told = ({ role, name, value, checked, box, children = [] }) => ({
  role,
  label: name,
  value,
  checked,
  rect: { x: box[0], y: box[1], w: box[2], h: box[3] },
  children: children.map(told),
});
window.editor = {
  snapshot: () => ui.widgets().map(told),
  click(label) {
    const [x, y] = ui.all().find((each) => each.name === label).box;
    queue.push(() => ui.click(x + 5, y + 5));
  },
  key: (key) => void queue.push(() => ui.press(key)),
  state: () => state,
  idle: () => queue.length === 0,
};
