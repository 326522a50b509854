// The widths at which the page's own style sheets begin a new layout.
(sweepId) => __qaloop.walk.memoryOf(sweepId).breakpoints
