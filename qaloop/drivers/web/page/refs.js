// A ref stays with one thing on screen. Frameworks reuse an element for the next item of a list, and rebuild
// an item from new elements; so a ref goes by what the element says as well as by which it is.
(q) => {
  const byElement = new WeakMap();
  const byRef = new Map();
  let bySignature = new Map(); // As of the last tree; null where several share one.

  const read = (element, rows, shownName) => {
    const role = q.roleOf(element);
    const name = shownName ?? q.shownName(element, role);
    const row = q.rowOf(element, rows);
    const signature = [element.localName, role, name, ...(row?.texts ?? [])].join("\n");
    return { role, name, signature, headline: row?.headline, page: location.href };
  };
  const isStillIt = (entry, now, element) => {
    if (entry.signature === now.signature) return true;
    const mayBeRenamed = now.headline === undefined && !q.hasTwin(element);
    const isAlike = entry.role === now.role && entry.headline === now.headline;
    return isAlike && (entry.name === now.name || mayBeRenamed) && !bySignature.has(now.signature);
  };
  const forerunnerOf = (now) => {
    const entry = now.headline !== undefined && bySignature.get(now.signature);
    return entry && entry.page === now.page && !q.isLive(entry.element.deref()) ? entry : null;
  };

  // Sets `ref` on each node of `wanted`, a list of [node, element]. Answers with the next unused number.
  q.giveRefs = (wanted, firstNumber) => {
    let number = firstNumber;
    const rows = new Map();
    const readings = new Map(wanted.map(([node, element]) => [element, read(element, rows, node.name)]));
    const current = new Map();
    for (const { signature } of readings.values())
      current.set(signature, current.has(signature) ? null : true);
    for (const [element, now] of readings) {
      const own = byElement.get(element);
      const isUnique = current.get(now.signature);
      const kept = own ? isStillIt(own, now, element) && own : isUnique && forerunnerOf(now);
      if (own && !kept) byRef.delete(own.ref);
      if (kept && !own) byElement.delete(kept.element.deref());
      const entry = Object.assign(kept || { ref: `e${number++}` }, now, { element: new WeakRef(element) });
      byElement.set(element, entry);
      byRef.set(entry.ref, entry);
      if (isUnique) current.set(now.signature, entry);
    }
    for (const [node, element] of wanted) node.ref = byElement.get(element).ref;
    bySignature = current;
    return number;
  };

  q.elementOfRef = (ref) => {
    const entry = byRef.get(ref);
    const element = entry?.element.deref();
    return q.isLive(element) && isStillIt(entry, read(element, new Map()), element) ? element : null;
  };
};
