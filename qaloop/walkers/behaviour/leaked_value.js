// The page's code samples: what they hold is quoted on purpose, and so is prose about it.
__qaloop.walk.codeSamples = () =>
  __qaloop
    .elementsIn(document)
    .filter((each) => each.matches("pre, code, samp, kbd, var, textarea, [contenteditable=true], [class*=json i]"))
    .map((each) => (each.value ?? each.textContent).slice(0, 20_000));
