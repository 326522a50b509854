// Runs the named checks on one reading of the layout, and leaves every scroll position as it was.
//
// A check gives {examined, faults, unsure, sides, traces}. A fault is {element, kind, template, facts}; it may add
// the `others` that take part, and `misfits`: [element, the share of its text's length by which it does not fit].
async ({ names, sweepId, isBrief, blocked, needStyle }) => {
  const { checks, memoryOf, readScene, suspectOf, fontCouldExplain } = __qaloop.walk;
  const SMALLEST_FRAME = 16; // A smaller frame is there for its scripts.
  if (Math.min(innerWidth, innerHeight) < SMALLEST_FRAME) {
    return JSON.stringify(names.map(() => ({ examined: 0, suspects: [], sides: {}, traces: [], unsure: [] })));
  }
  const scene = readScene(memoryOf(sweepId));
  const places = new Map(); // Each element's place among its siblings, counted once.
  // The page goes on while a check waits, so those that measure it, and never wait, come first.
  const waits = (name) => checks[name][Symbol.toStringTag] === "AsyncFunction";
  const results = new Map(names.filter((name) => !waits(name)).map((name) => [name, checks[name](scene)]));
  const answers = [];
  for (const name of names) {
    const { examined, faults, unsure = [], sides = {}, traces = [] } = results.get(name) ?? (await checks[name](scene));
    const isExcused = ({ misfits = [] }) =>
      (blocked.style && needStyle.includes(name)) ||
      (blocked.font && misfits.some((misfit) => fontCouldExplain(...misfit)));
    const [sure, told] = [[], new Set()];
    for (const fault of faults) {
      const key = `${fault.kind} ${fault.template}`;
      if ((isBrief && told.has(key)) || !fault.element.isConnected) continue;
      if (isExcused(fault)) unsure.push(fault.element);
      else {
        told.add(key);
        sure.push(fault);
      }
    }
    const suspects = sure.map((fault) => suspectOf(fault, places));
    answers.push({ examined, suspects, sides, traces, unsure: isBrief ? [] : unsure.map(__qaloop.idOf) });
  }
  return JSON.stringify(answers); // One string crosses to Python far faster than many objects.
}
