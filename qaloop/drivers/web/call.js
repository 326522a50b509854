// The one way in from Python. JSON text crosses far faster than Playwright's own encoding of values.
(request) => window.__qaloop.answer(request)
