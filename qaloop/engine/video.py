"""WebM from still pictures, with no ffmpeg: a lossy WebP holds one VP8 key frame, which WebM can carry."""

import struct
from collections.abc import Sequence
from io import BytesIO

from PIL import Image, ImageOps

LARGEST = (960, 960)
QUALITY = 55

# Element ids, from https://www.matroska.org/technical/elements.html
EBML, DOC_TYPE, DOC_TYPE_VERSION, DOC_TYPE_READ_VERSION = 0x1A45DFA3, 0x4282, 0x4287, 0x4285
SEGMENT, INFO, TIMESTAMP_SCALE, DURATION, MUXER, WRITER = (
    0x18538067,
    0x1549A966,
    0x2AD7B1,
    0x4489,
    0x4D80,
    0x5741,
)
TRACKS, TRACK, TRACK_NUMBER, TRACK_UID, TRACK_TYPE, CODEC = 0x1654AE6B, 0xAE, 0xD7, 0x73C5, 0x83, 0x86
VIDEO, WIDTH, HEIGHT = 0xE0, 0xB0, 0xBA
CLUSTER, TIMESTAMP, SIMPLE_BLOCK = 0x1F43B675, 0xE7, 0xA3
CUES, CUE, CUE_TIME, CUE_PLACE, CUE_TRACK, CUE_CLUSTER = 0x1C53BB6B, 0xBB, 0xB3, 0xB7, 0xF7, 0xF1
KEY_FRAME_OF_TRACK_ONE = b"\x81\x00\x00\x80"


def webm(frames: Sequence[tuple[float, bytes]]) -> bytes:
    """Takes pictures with their times in seconds, in order. The first sets the size."""
    with Image.open(BytesIO(frames[0][1])) as first:
        first.thumbnail(LARGEST)
        size = first.size
    times = [round((seconds - frames[0][0]) * 1000) for seconds, _ in frames]
    clusters = [
        _element(
            CLUSTER, _element(TIMESTAMP, ms), _element(SIMPLE_BLOCK, KEY_FRAME_OF_TRACK_ONE, _vp8(each, size))
        )
        for ms, (_, each) in zip(times, frames, strict=True)
    ]
    head = _head(size, times[-1] + 1)
    # Every number has eight bytes, so the index is as long whatever it says.
    position, places = len(head) + len(_index([(0, 0)] * len(times))), []
    for ms, cluster in zip(times, clusters, strict=True):
        places.append((ms, position))
        position += len(cluster)
    kind = (_element(DOC_TYPE, b"webm"), _element(DOC_TYPE_VERSION, 2), _element(DOC_TYPE_READ_VERSION, 2))
    return _element(EBML, *kind) + _element(SEGMENT, head, _index(places), *clusters)


def _head(size: tuple[int, int], duration_ms: int) -> bytes:
    names = (_element(MUXER, b"qaloop"), _element(WRITER, b"qaloop"))
    clock = (_element(TIMESTAMP_SCALE, 1_000_000), _element(DURATION, struct.pack(">d", duration_ms)))
    numbers = (_element(field, 1) for field in (TRACK_NUMBER, TRACK_UID, TRACK_TYPE))
    picture = _element(VIDEO, _element(WIDTH, size[0]), _element(HEIGHT, size[1]))
    track = _element(TRACK, *numbers, _element(CODEC, b"V_VP8"), picture)
    return _element(INFO, *clock, *names) + _element(TRACKS, track)


def _index(places: Sequence[tuple[int, int]]) -> bytes:
    cues = (
        _element(
            CUE,
            _element(CUE_TIME, ms),
            _element(CUE_PLACE, _element(CUE_TRACK, 1), _element(CUE_CLUSTER, at)),
        )
        for ms, at in places
    )
    return _element(CUES, *cues)


def _vp8(picture: bytes, size: tuple[int, int]) -> bytes:
    packed = BytesIO()
    with Image.open(BytesIO(picture)) as frame:
        fitted = ImageOps.pad(frame.convert("RGB"), size, Image.Resampling.BILINEAR, color="gray")
    fitted.save(packed, "WEBP", quality=QUALITY, method=0)
    _, _, chunk = packed.getvalue().partition(b"WEBPVP8 ")
    return chunk[4 : 4 + int.from_bytes(chunk[:4], "little")]


def _element(identifier: int, *parts: bytes | int) -> bytes:
    body = b"".join(part.to_bytes(8) if isinstance(part, int) else part for part in parts)
    return identifier.to_bytes((identifier.bit_length() + 7) // 8) + b"\x01" + len(body).to_bytes(7) + body
