"""Encodes still pictures as a WebM video."""

from collections.abc import Sequence
from fractions import Fraction
from io import BytesIO

from PIL import Image, ImageOps

LARGEST = (960, 960)
MILLISECOND = Fraction(1, 1000)
VP8_OPTIONS = {"deadline": "realtime", "cpu-used": "8", "crf": "20", "b": "20M"}
"""Quick, and sharp enough to read a page's text."""


def webm(frames: Sequence[tuple[float, bytes]]) -> bytes:
    """Takes pictures with their times in seconds, in order. The first sets the size."""
    import av  # Slow to load, and most runs make no video.

    with Image.open(BytesIO(frames[0][1])) as first:
        first.thumbnail(LARGEST)
        size = first.size
    file, at = BytesIO(), -1
    with av.open(file, "w", format="webm") as container:
        stream = container.add_stream("vp8", options=VP8_OPTIONS)
        stream.width, stream.height = size
        stream.codec_context.time_base, stream.codec_context.thread_count = MILLISECOND, 1
        for seconds, picture in frames:
            with Image.open(BytesIO(picture)) as image:
                fitted = ImageOps.pad(image.convert("RGB"), size, Image.Resampling.BILINEAR, color="gray")
            frame = av.VideoFrame.from_image(fitted)  # type: ignore[no-untyped-call]
            at = max(at + 1, round((seconds - frames[0][0]) * 1000))  # No two frames may share a time.
            frame.pts, frame.time_base = at, MILLISECOND
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()
