// The tools on document.modelContext, native or polyfilled, and calls of them.
(() => {
  const { walk } = __qaloop;
  const context = () => document.modelContext ?? navigator.modelContext;
  const listed = async () => {
    const list = context()?.getTools ?? context()?.listTools;
    const found = list ? await list.call(context()) : await navigator.modelContextTesting?.listTools();
    return [...(found?.tools ?? found ?? [])];
  };
  const execute = (tool, input) => {
    // Chromium takes an object and some polyfills its JSON; this passes for both.
    const either = Object.defineProperty({ ...input }, "toString", { value: () => JSON.stringify(input) });
    if (context()?.getTools && context().executeTool) return context().executeTool(tool, either);
    if (context()?.callTool) return context().callTool({ name: tool.name, arguments: input });
    if (tool.execute) return tool.execute(input);
    return (context()?.executeTool ? context() : navigator.modelContextTesting).executeTool(tool.name, either);
  };
  let call = null;

  walk.declaredTools = async () => {
    const mayAddMore = __qaloop.now() < __qaloop.lastTimerDue;
    // On a busy page a timer may be due and not yet have run. A new one runs after it.
    if (__qaloop.lastTimerDue) await new Promise((resolve) => __qaloop.native.setTimeout(resolve));
    const ofForms = new Set([...document.querySelectorAll("form[toolname]")].map((form) => form.getAttribute("toolname")));
    const tools = (await listed().catch(() => []))
      .filter((tool) => tool?.name && !ofForms.has(tool.name))
      .map(({ name, description, inputSchema, annotations }) => ({
        name: String(name),
        description: String(description ?? ""),
        schema: inputSchema ?? {},
        writes: String(annotations?.readOnlyHint) !== "true",
      }));
    return { tools, mayAddMore };
  };

  // Scripts that never name modelContext declare nothing, however long one waits.
  walk.speaksOfTools = async (known) => {
    const own = performance
      .getEntriesByType("resource")
      .map((entry) => new URL(entry.name))
      .filter((url) => url.origin === location.origin && /\.[cm]?[jt]sx?$/.test(url.pathname));
    const read = (url) => fetch(url, { cache: "force-cache" }).then((answer) => answer.text(), () => "");
    const said = async (url) => [url.href, known[url.href] ?? (await read(url)).includes("modelContext")];
    const inline = [...document.scripts].some((script) => script.text.includes("modelContext"));
    return { inline, files: Object.fromEntries(await Promise.all(own.map(said))) };
  };

  // It returns at once: the tool may hang, or leave the page.
  walk.beginCall = async (name, input) => {
    const tool = (await listed()).find((each) => each.name === name);
    if (!tool) return null;
    const own = (call = { isOver: false });
    const written = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
    __qaloop.native.setTimeout(async () => {
      try {
        own.result = written(await execute(tool, input));
      } catch (error) {
        own.thrown = error instanceof Error ? `${error.name}: ${error.message}` : `Error: ${written(error)}`;
      }
      own.isOver = true;
    });
    return true;
  };
  walk.callSoFar = () => call;
})();
