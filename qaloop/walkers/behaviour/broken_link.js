// A style sheet may make such a link take no clicks, as the "Previous" of a first page.
__qaloop.walk.isMarkedDisabled = (id) =>
  Boolean(__qaloop.elementOf(id)?.closest("[class*=disabled], [aria-disabled=true]")) || null;
