// The page's language, and how near the given refs are to a field for a password, a code or a card.
(refs) => {
  const { elementOfRef, elementsIn, isVisible } = __qaloop;
  const SECRET = "[type=password], [autocomplete*=password i], [autocomplete*=one-time-code i], [autocomplete*=cc- i]";
  const secrets = elementsIn(document).filter((each) => each.matches("input") && each.matches(SECRET) && isVisible(each));
  const used = refs.map(elementOfRef).filter(Boolean);
  return {
    language: document.documentElement.lang,
    usesSecret: secrets.some((secret) => used.some((each) => each === secret || (each.form && each.form === secret.form))),
    // Without a form element, any control may be the one that sends it.
    maySendSecret: used.length > 0 && secrets.some((secret) => !secret.form),
  };
}
