// As on an old phone: no WebGPU, and no texture larger than 4096 px on a side.
(() => {
  const LARGEST = 4096;
  // Where each call takes its width; its height follows.
  const WIDTHS = { texImage2D: 3, texStorage2D: 3, renderbufferStorage: 2 };
  delete Navigator.prototype.gpu;
  for (const { prototype } of [window.WebGLRenderingContext, window.WebGL2RenderingContext].filter(Boolean)) {
    const { getParameter } = prototype;
    prototype.getParameter = function (name) {
      const value = getParameter.call(this, name);
      const isSize = [this.MAX_TEXTURE_SIZE, this.MAX_RENDERBUFFER_SIZE, this.MAX_CUBE_MAP_TEXTURE_SIZE].includes(
        name,
      );
      return isSize ? Math.min(value, LARGEST) : value;
    };
    for (const [name, at] of Object.entries(WIDTHS).filter(([each]) => prototype[each])) {
      const original = prototype[name];
      prototype[name] = function (...given) {
        const source = name === "texImage2D" && given.length === 6 && given[5];
        const side = Math.max(
          ...(source
            ? [source.naturalWidth ?? source.width, source.naturalHeight ?? source.height]
            : given.slice(at, at + 2)),
        );
        if (side > LARGEST) __qaloop.oversizeTexture = side;
        else original.apply(this, given);
      };
    }
  }
})();
