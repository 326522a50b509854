(element) => window.__qaloop.idOf(element)
