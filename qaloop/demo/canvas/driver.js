// With ?driver in the address, tools can read the widgets and use them.
if (new URLSearchParams(location.search).has("driver")) {
  const refs = new Map();
  const refOf = ({ id }) => refs.get(id) ?? refs.set(id, `e${refs.size + 1}`).get(id);
  const lines = (widgets, indent = "") =>
    widgets.flatMap((each) => {
      const name = each.role === "text" ? each.value : each.name;
      const marks = [`ref=${refOf(each)}`, each.checked && "checked", each.id === ui.focus() && "focused"];
      const words = [
        each.role,
        name && JSON.stringify(name),
        each.role === "textbox" && `value=${JSON.stringify(each.value)}`,
        `[${marks.filter(Boolean).join(", ")}] [box=${each.box}]`,
      ];
      return [`${indent}- ${words.filter(Boolean).join(" ")}`, ...lines(each.children ?? [], `${indent}  `)];
    });
  const tools = {
    ui_snapshot: () => lines(ui.widgets()).join("\n"),
    ui_state: () => JSON.stringify(state),
    ui_type: ({ text }) => ui.type(text),
    ui_press: ({ key }) => ui.press(key),
    ui_click({ ref }) {
      const box = ui.all().find((each) => refOf(each) === ref)?.box;
      return box ? ui.click(box[0] + box[2] / 2, box[1] + box[3] / 2) : `error: there is no ${ref}`;
    },
  };
  window.notesDriver = {
    call: (tool, given) => (tools[tool] ? (tools[tool](JSON.parse(given)) ?? "Done.") : `error: unknown tool ${tool}`),
  };
}
