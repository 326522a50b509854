(limitMs) => window.__qaloop?.settle(limitMs)
