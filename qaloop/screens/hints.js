// What the DOM says about a field, beyond its name.
(id) => {
  const field = __qaloop.elementOf(id);
  if (!field) return null;
  const { type = "", name = "", min = "", max = "", maxLength = 0 } = field;
  return { type: /^text/.test(type) ? "" : type, name, min, max, length: Math.max(0, maxLength) };
}
