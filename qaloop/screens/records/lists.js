// The lists of records on show. With `rows`, only the list that this selector finds; with `text`, the one with it.
({ rows: asked, text: wanted }) => {
  const q = __qaloop;
  const CONTROLS =
    "a[href], button, [role=button], input[type=submit], input[type=checkbox], [role=checkbox]";
  const FRAME = "nav, body > header, body > footer, [role=navigation], [role=menu], [role=tablist], select";
  const MOST_ROWS = 200;
  const MOST_COLUMNS = 12;
  const textOf = (element) => q.squeeze(q.textOf(element));
  const ownText = (element) =>
    q.squeeze([...element.childNodes].map((child) => (child instanceof Text ? child.data : " ")).join(""));
  const isRecord = (row) =>
    q.isVisible(row) && (row.localName !== "tr" || row.querySelector(":scope > td:not([colspan])"));

  // The elements with words of their own, but for buttons.
  const textsIn = (row) =>
    [row, ...row.querySelectorAll("*")].filter(
      (each) => ownText(each) && !each.closest("button, select, script, style") && q.isVisible(each),
    );

  const rowsLike = (row) => {
    const siblings = q.childElements(row.parentElement);
    const shared = [...row.classList].find(
      (name) => siblings.filter((each) => each.classList.contains(name)).length > 1,
    );
    const own = row.matches("tr, li") ? "" : (shared ?? row.classList[0]);
    const selector = `${q.selectorOf(row.parentElement)} > ${row.localName}${own ? `.${CSS.escape(own)}` : ""}`;
    const hasOthers = row.localName === "tr" && !siblings.every(isRecord);
    return hasOthers ? `${selector}:has(> td:not([colspan]))` : selector;
  };
  const rowWith = (words) => {
    const holder = q
      .find({ text: words })
      .find((each) => q.isVisible(each) && !each.closest(`${FRAME}, textarea`));
    const item = holder?.closest("tr, li, article, [role=row], [role=listitem]") ?? q.rowOf(holder)?.element;
    const hasControl = (box) => box.matches("main, body") || box.querySelector(CONTROLS);
    const row = item ?? (holder && q.closest(holder, hasControl));
    return row && !row.matches("main, body") && !row.querySelector("h1") ? row : null;
  };
  // Several alike side by side, each with more to it than one link.
  const beginsAList = (row) => {
    const next = row.nextElementSibling;
    const isItem = row.matches("tr, li, [role=row]");
    if (
      next?.localName !== row.localName ||
      !(isItem || (row.classList[0] && next.classList[0] === row.classList[0]) || row.matches("article"))
    )
      return false;
    const hasFields = (each) =>
      [...each.querySelectorAll("input:not([type=checkbox], [type=submit]), textarea, label, select")].some(
        q.isVisible,
      );
    const hasParts = (each) =>
      textsIn(each).length + each.querySelectorAll("button, [type=checkbox]").length > 1;
    const isFit = (each) =>
      isRecord(each) && hasParts(each) && (isItem || !(hasFields(each) || each.querySelector("table, ul")));
    return !row.closest(FRAME) && isFit(row) && isFit(next);
  };

  const columnsOf = (rows) => {
    const isTable = rows[0].matches("tr, [role=row]");
    const parts = isTable ? [...rows[0].children].filter(q.isVisible) : textsIn(rows[0]);
    const headings = [
      ...(rows[0].closest("table")?.querySelector("tr:not(:has(td)), thead tr")?.children ?? []),
    ];
    return parts
      .map((part) => {
        const path = isTable
          ? `:nth-child(${[...rows[0].children].indexOf(part) + 1})`
          : q.pathFrom(rows[0], part);
        const cells = rows.map((row) => (path ? row.querySelector(`:scope > ${path}`) : row));
        return { path, cells, heading: isTable ? headings[part.cellIndex] : null };
      })
      .filter(({ cells }) => cells.every((cell) => cell && q.isVisible(cell)))
      .slice(0, MOST_COLUMNS);
  };
  const sorterOf = (heading) => {
    const inner = [...(heading?.querySelectorAll("a[href], button") ?? [])].find((each) => textOf(each));
    const isOwn =
      heading &&
      (heading.hasAttribute("aria-sort") ||
        q.listensFor(heading, ["click"]) ||
        getComputedStyle(heading).cursor === "pointer");
    const sorter = inner ?? (isOwn && textOf(heading) ? heading : null);
    // Its name may gain an arrow once it has sorted.
    const words =
      sorter &&
      textOf(sorter)
        .match(/[\p{L}\d][\p{L}\d _]*/u)?.[0]
        .trim();
    const within = { role: "columnheader", text: words };
    return words
      ? q.targetAmong(sorter, [inner ? { role: q.roleOf(inner), text: words, within } : within])
      : null;
  };
  const controlsOf = (row) =>
    [...row.querySelectorAll(CONTROLS)].slice(0, 8).map((control) => ({
      role: q.roleOf(control),
      name: q.nameOf(control),
      href: control.getAttribute("href") ?? "",
      // An icon says what it does only to the stylesheet and the scripts.
      clues: [control, ...control.children]
        .flatMap((each) => [...each.attributes].map((one) => one.value.slice(0, 200)))
        .join(" "),
      path: q.pathFrom(row, control),
      is_shown: q.isVisible(control),
    }));

  const searchBox = (first) => {
    const boxes = [...document.querySelectorAll("input:is([type=search], [type=text], :not([type]))")].filter(
      (box) => {
        const clues = [q.nameOf(box), box.name, box.id, box.placeholder].join(" ");
        const isOne =
          box.type === "search" ||
          /search|filter|find|query|\bq\b/i.test(clues) ||
          box.form?.matches("[method=get i], [role=search]");
        return isOne && q.isVisible(box) && !box.closest("aside, tbody, nav:not(:has(form))");
      },
    );
    const before = (box) => !first || box.compareDocumentPosition(first) & Node.DOCUMENT_POSITION_FOLLOWING;
    const box = boxes.findLast(before) ?? boxes[0];
    return box ? { target: q.targetAmong(box, [q.byName(box)]), value: box.value } : null;
  };
  const numberedTexts = (rows) =>
    textsIn(document.body)
      .filter((each) => /\d/.test(ownText(each)) && ownText(each).length < 100 && !each.closest("a, option"))
      .filter((each) => !rows.some((row) => row.contains(each)))
      .slice(0, 20)
      .map((each) => ({ text: ownText(each), css: q.selectorOf(each) }));

  const describe = (selector) => {
    const rows = [...document.querySelectorAll(selector)].filter(isRecord).slice(0, MOST_ROWS);
    const columns = rows.length ? columnsOf(rows) : [];
    return {
      selector,
      role: rows.length ? q.roleOf(rows[0]) : "",
      columns: columns.map(({ path, heading }) => ({
        path,
        heading: heading ? textOf(heading) : "",
        sorter: sorterOf(heading),
      })),
      rows: rows.map((row, at) => ({
        text: textOf(row),
        cells: columns.map(({ cells }) => textOf(cells[at])),
        controls: controlsOf(row),
      })),
      search: searchBox(rows[0]),
      numbers: numberedTexts(rows),
    };
  };

  if (!document.body) return [];
  if (asked) return [describe(asked)];
  if (wanted) return [rowWith(wanted)].filter(Boolean).map((row) => describe(rowsLike(row)));
  const firsts = new Map();
  for (const row of document.body.querySelectorAll("tr, li, article, [class], [role=row]")) {
    const isInner = () => [...firsts.keys()].some((list) => list.contains(row) && list !== row.parentElement);
    if (!firsts.has(row.parentElement) && beginsAList(row) && !isInner()) firsts.set(row.parentElement, row);
  }
  const bySize = [...firsts].sort(([one], [other]) => textOf(other).length - textOf(one).length);
  return bySize.slice(0, 2).map(([, row]) => describe(rowsLike(row)));
};
