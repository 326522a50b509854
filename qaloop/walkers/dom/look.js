// Runs the named checks on one reading of the layout, and leaves every scroll position as it was.
//
// A check gives {examined, faults, unsure, sides}. A fault is {element, kind, template, facts}; it may add the
// `others` that take part, and `misfits`: [element, the share of its text's length by which it does not fit].
async ({ names, sweepId, isBrief, blocked, needStyle }) => {
  const { checks, memoryOf, readScene, suspectOf, fontCouldExplain } = __qaloop.walk;
  const scene = readScene(memoryOf(sweepId));
  const places = new Map(); // Each element's place among its siblings, counted once.
  const answers = [];
  for (const name of names) {
    const { examined, faults, unsure = [], sides = {} } = await checks[name](scene);
    const isExcused = ({ misfits = [] }) =>
      (blocked.style && needStyle.includes(name)) ||
      (blocked.font && misfits.some((misfit) => fontCouldExplain(...misfit)));
    const [sure, told] = [[], new Set()];
    for (const fault of faults) {
      const key = `${fault.kind} ${fault.template}`;
      if (isBrief && told.has(key)) continue;
      if (isExcused(fault)) unsure.push(fault.element);
      else told.add(key) && sure.push(fault);
    }
    const suspects = sure.map((fault) => suspectOf(fault, places));
    answers.push({ examined, suspects, sides, unsure: isBrief ? [] : unsure.map(__qaloop.idOf) });
  }
  return JSON.stringify(answers); // One string crosses to Python far faster than many objects.
}
