// Runs a user's walker: a function that gives {examined, faults: [{element, title, ...}]}.
async (source) => {
  const { walk } = __qaloop;
  try {
    const { examined, faults } = await (0, eval)(source)();
    const suspects = [...faults].map(
      ({ element, kind = "fault", title, expected = "", actual = "", severity = "minor", category = null }) =>
        walk.suspectOf(
          { element, kind, template: walk.templateOf(element), facts: { title, expected, actual, severity, category } },
          new Map(),
        ),
    );
    return { examined, suspects };
  } catch (error) {
    return { error: String(error) };
  }
}
