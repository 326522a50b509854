const GAP = 16;
const ROW = 48;
const PANEL = 170;
const state = { notes: ["Buy milk", "Call the plumber"], draft: "", showsSettings: false, isNewestFirst: false };

function add() {
  if (state.draft.trim()) state.notes.push(state.draft.trim());
  state.draft = "";
}

function noteList(width, height) {
  const top = 156;
  const numbered = [...state.notes.entries()];
  const shown = (state.isNewestFirst ? numbered.reverse() : numbered).slice(0, Math.floor((height - top - 40) / ROW));
  const rows = shown.map(([number, note], place) => {
    const y = top + place * ROW;
    const remove = () => state.notes.splice(number, 1);
    return {
      id: `note ${note}`,
      role: "listitem",
      box: [GAP, y, width, ROW - 6],
      children: [
        { id: `text ${number}`, role: "text", value: note, box: [GAP + 12, y + 9, width - 100, 24] },
        { id: `delete ${number}`, role: "button", name: "Delete", box: [GAP + width - 76, y + 6, 70, 30], onClick: remove },
      ],
    };
  });
  return [
    { id: "label", role: "text", value: "New note", box: [GAP, 72, 90, 24] },
    {
      id: "draft",
      role: "textbox",
      value: state.draft,
      box: [GAP, 100, width - 72, 38],
      onEdit: (text) => (state.draft = text),
      onEnter: add,
    },
    { id: "add", role: "button", name: "Add", isMain: true, box: [GAP + width - 64, 100, 64, 38], onClick: add },
    { id: "notes", role: "list", name: "Notes", box: [GAP, top, width, rows.length * ROW], children: rows },
    { id: "count", role: "text", value: `${state.notes.length} in all`, box: [GAP, height - 34, 90, 24] },
  ];
}

function settings(x, width) {
  const flip = () => (state.isNewestFirst = !state.isNewestFirst);
  const clear = () => (state.notes = []);
  return {
    id: "panel",
    role: "group",
    name: "Settings",
    box: [x, 72, width, 124],
    children: [
      { id: "order", role: "checkbox", name: "Newest first", checked: state.isNewestFirst, box: [x + 12, 92, width - 24, 28], onClick: flip },
      { id: "clear", role: "button", name: "Delete all", box: [x + 12, 148, width - 24, 34], onClick: clear },
    ],
  };
}

ui.run((width, height) => {
  const toggle = () => (state.showsSettings = !state.showsSettings);
  const whole = Math.min(width, 760) - 2 * GAP;
  const header = [
    { id: "title", role: "text", value: "Notes", size: 26, box: [GAP, 18, 90, 36] },
    { id: "settings", role: "button", name: "Settings", box: [GAP + whole - 92, 18, 92, 36], onClick: toggle },
  ];
  if (!state.showsSettings) return [...header, ...noteList(whole, height)];
  const beside = Math.max(whole - PANEL - GAP, 200);
  return [...header, ...noteList(beside, height), settings(GAP + whole - PANEL, PANEL)];
});
