"""Very long lines, such as those that hold an image, read in bounded memory by shortening their strings."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

LONGEST_LINE = 128 << 20
LONGEST_ABRIDGED = 2 << 20
LONGEST_STRING = 16 << 10
PIECE = 128 << 10
TOO_LONG = "skipped a line over 128 MB, or with over 2 MB outside long strings"


def abridge(head: bytes, stream: BinaryIO) -> tuple[bytes, int, str]:
    """Read the rest of the line that starts with `head`.

    Returns the shortened line, how many more bytes were read, and a message if the line was refused.
    """
    kept = bytearray()
    piece, carry, length = head, b"", 0
    room: int | None = None  # how much more of the open string is kept; None between strings
    while piece and length <= LONGEST_LINE:
        if len(kept) <= LONGEST_ABRIDGED:
            # JSON holds no raw control characters, so two can stand in for the escapes that hide a string's end.
            masked = carry + piece
            if b"\\" in masked:
                masked = masked.replace(b"\\\\", b"\1").replace(b'\\"', b"\2")
            carry = b"\\" if masked.endswith(b"\\") else b""
            for index, part in enumerate(masked.removesuffix(carry).split(b'"') if b'"' in masked else [masked]):
                if index:
                    kept += b'"'
                    room = LONGEST_STRING if room is None else None
                if room is None:
                    kept += part
                elif room >= 0:
                    kept += part.removesuffix(carry)[:room]
                    room -= len(part)
                    if room < 0 and (escape := kept.find(b"\\", -5)) >= 0:
                        del kept[escape:]
        if piece.endswith(b"\n"):
            break
        piece = stream.readline(PIECE)
        length += len(piece)
    if length > LONGEST_LINE or len(kept) > LONGEST_ABRIDGED:
        return b"-\n", length, TOO_LONG
    line = bytes(kept).replace(b"\1", b"\\\\").replace(b"\2", b'\\"')
    return line.rstrip(b"\n") + (b"\n" if piece else b""), length, ""
