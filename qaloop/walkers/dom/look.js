// Runs the named checks on one reading of the layout, and leaves every scroll position as it was.
async (names) => {
  const { checks, readScene, suspectOf } = __qaloop.walk;
  const scene = readScene();
  const answers = [];
  for (const name of names) {
    const { examined, faults, unsure = [] } = await checks[name](scene);
    answers.push({ examined, suspects: faults.map(suspectOf), unsure: unsure.map(__qaloop.idOf) });
  }
  return answers;
}
