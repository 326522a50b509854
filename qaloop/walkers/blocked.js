// Signs that a page needs a script that did not load.
(() => {
  const { walk, elementOf } = __qaloop;
  const NAME = "[A-Za-z_$][\\w$]*";
  const WINDOW = /^(window|self|globalThis)$/;
  // How libraries mark the elements that they bring to life.
  const HOOK = /^(data-(?!test|cy$|qa$|id$|v-)|hx-|x-|v-|ng-|up-|@|:|aria-(controls|expanded|haspopup)$)/;
  const COMMON = /^(https?|script|scripts|static|assets|dist|main|index|bundle|latest|localhost|example|test)$/;

  // Null if one of them cannot be read.
  const ownSources = async () => {
    const files = [...document.scripts].map((each) => each.src);
    files.push(
      ...performance
        .getEntriesByType("resource")
        .map((each) => each.name)
        .filter((url) => /\.m?js\b/.test(url)),
    );
    const own = [...new Set(files)].filter((url) => url.startsWith(`${location.origin}/`));
    const texts = await Promise.all(
      own.map((url) =>
        fetch(url, { cache: "force-cache" }).then(
          (answer) => answer.text(),
          () => null,
        ),
      ),
    );
    const dotted = (source) => source.replace(new RegExp(`\\[["'](${NAME})["']\\]`, "g"), ".$1");
    return texts.includes(null) ? null : [document.documentElement.outerHTML, ...texts].map(dotted);
  };

  const isMissing = ([root, ...path], source) => {
    if (WINDOW.test(root)) return path.length > 0 && path.reduce((value, key) => value?.[key], window) === undefined;
    if (path.length && typeof window[root] === "function") return isMissing(["window", root, ...path]); // A plugin.
    const name = root.replaceAll("$", "\\$");
    const alias = new RegExp(`(?<![\\w$.])${name}\\s*=\\s*(?:window|self|globalThis)\\.(${NAME})`, "g");
    const unpacked = new RegExp(`[{,]\\s*${name}\\s*(?:,[^{}]{0,200})?}\\s*=\\s*(?:window|self|globalThis)\\b`);
    return [...source.matchAll(alias)].some((found) => window[found[1]] === undefined) || unpacked.test(source);
  };

  // Whether the page's code anywhere reads `member` from a global that is not there.
  walk.followsMissingGlobal = async (member) => {
    const sources = await ownSources();
    if (!sources || !new RegExp(`^${NAME}$`).test(member)) return !sources;
    const chains = new RegExp(
      `(?<![\\w$.])(${NAME}(?:\\.${NAME})*)\\s*\\.${member.replaceAll("$", "\\$")}(?![\\w$])`,
      "g",
    );
    return sources.some((source) =>
      [...source.matchAll(chains)].some((found) => isMissing(found[1].split("."), source)),
    );
  };

  // Whether the page's code looks for something inside a box that is empty, and that a widget may have filled.
  walk.looksIntoAnEmptyBox = async () => {
    const boxes = [...document.querySelectorAll("div, span, section")].filter((each) => !each.innerHTML.trim());
    const selectors = boxes.flatMap((each) => [
      each.id && `#${each.id}`,
      ...[...each.classList].map((name) => `.${name}`),
    ]);
    const code = selectors.some(Boolean) ? await ownSources() : [];
    const queries = code?.flatMap((source) => source.match(/querySelector\(\s*["'`][^"'`]+/g) ?? []);
    return (
      !code || selectors.some((each) => each && queries.some((query) => query.replace(">", " ").includes(`${each} `)))
    );
  };

  const wordsOf = (urls) =>
    urls.flatMap((url) => url.toLowerCase().match(/[a-z]{4,}/g) ?? []).filter((word) => !COMMON.test(word));
  // As "Chart.js is out of date" does for chart.min.js.
  walk.namesAScript = (error, urls) =>
    (!/^\w+Error/.test(error) && wordsOf(urls).some((word) => new RegExp(`\\b${word}\\b`, "i").test(error))) || null;

  walk.mayAwaitScript = (id, urls) => {
    // A module from another origin is most likely the app's own code, on a CDN.
    if ([...document.scripts].some((each) => each.type === "module" && urls.includes(each.src))) return true;
    const words = wordsOf(urls);
    const element = id && elementOf(id);
    for (let each = element, depth = 0; each && each !== document.body; each = each.parentElement, depth++) {
      const written = [...each.attributes].map(({ name, value }) => `${name} ${value}`.toLowerCase()).join(" ");
      const isHooked = depth < 2 && each.getAttributeNames().some((name) => HOOK.test(name));
      if (isHooked || each.matches(":not(:defined)") || words.some((word) => written.includes(word))) return true;
    }
    return null;
  };
})();
