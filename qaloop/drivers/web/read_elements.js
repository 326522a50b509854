(elements) =>
  elements.map((element) => {
    const box = element.getBoundingClientRect();
    const shown = element.checkVisibility({ visibilityProperty: true });
    const value = element.localName === "select" ? element.selectedOptions[0]?.label : element.value;
    return {
      id: __qaloop.idOf(element),
      text: (element.innerText ?? element.textContent).toWellFormed(),
      value: typeof value === "string" ? value.toWellFormed() : null,
      visible: shown && box.width > 0 && box.height > 0,
    };
  })
