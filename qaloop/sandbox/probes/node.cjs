// Runs V8's block coverage in the app's own Node, and tells qaloop what ran each time that it asks.
// It prints nothing, keeps no process alive, and lets no error reach the app.
"use strict";

function measure() {
  const session = new (require("inspector").Session)();
  const { packages } = require("./settings.json");
  const told = new Set();
  session.connect();

  // Within one thread, the answer comes before `post` returns.
  function ask(method, parameters) {
    let answer;
    session.post(method, parameters, (error, result) => (answer = result));
    return answer;
  }

  function mayBeOwn({ url }) {
    const [, ...installed] = url.toLowerCase().split("/node_modules/");
    if (!/^(file:|\/|webpack)/.test(url) || url.endsWith(__filename)) return false;
    return !installed.length || packages.some((name) => installed.at(-1).startsWith(`${name}/`));
  }

  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  return () => {
    const scripts = ask("Profiler.takePreciseCoverage").result.filter(mayBeOwn);
    for (const script of scripts.filter(({ scriptId }) => !told.has(scriptId))) {
      // A loader may have changed what is on disk. The debugger stays on: V8 drops its counters with it.
      if (!told.size) {
        ask("Debugger.enable");
        ask("Debugger.setSkipAllPauses", { skip: true });
      }
      script.text = ask("Debugger.getScriptSource", { scriptId: script.scriptId })?.scriptSource;
      told.add(script.scriptId);
    }
    return scripts;
  };
}

function serve() {
  let take = () => [];
  let trouble = "";
  try {
    take = measure();
  } catch (error) {
    trouble = `Node's inspector did not start: ${error}`;
  }
  const connection = require("net").connect(`${__dirname}/socket`).unref();
  function tell() {
    try {
      connection.write(`${JSON.stringify({ language: "Node", scripts: take(), trouble })}\n`);
    } catch {}
  }
  connection.on("error", () => {}).on("data", tell);
  process.on("exit", tell);
}

try {
  if (require("worker_threads").isMainThread) serve();
} catch {}
