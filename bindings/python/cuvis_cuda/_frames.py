"""The images of a channel: a publisher's slots, and a subscriber's frames."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError
from ._image import Image


class _ChannelImage(Image):
    """The cube of a slot or a frame, beside which a measurement has further images."""

    @property
    def images(self) -> dict[str, Image]:
        """All images by key, without a copy; "cube" is this one. Each of them keeps the slot."""
        return {"cube": self} | {key: Image(each) for key, each in self._companions().items()}


class Slot(_ChannelImage):
    """A writable frame or line from `Publisher.acquire`, whose contents are undefined.

    Publishing closes it. A tensor made from it, or one of its `images`, must then only be read, and
    keeps the slot from being reused: drop it.
    """


class LineInfo(NamedTuple):
    """What one line of a window carries, with the meanings that `Frame` gives."""

    sequence: int
    timestamp_ns: int
    published_ns: int
    user_data: bytes


class Frame(_ChannelImage):
    """A complete image from a channel, which outlives both its ends.

    All subscribers share its memory, so it is read-only: work in place on a `copy()`. A write
    through a tensor faults on a GPU, and on the host changes only that tensor.

    From a line channel it is a window of consecutive lines, with the numbers of its first line.
    `metadata` has the channel's header keys, and those that were published with this frame.
    """

    @property
    def sequence(self) -> int:
        """Counts the publisher's frames or lines from 1."""
        return self._frame_info()[0]

    @property
    def missed(self) -> int:
        """Frames or lines since this subscriber's last that it lost."""
        return self._frame_info()[1]

    @property
    def timestamp_ns(self) -> int:
        """As the publisher gave it; by default `published_ns`."""
        return self._frame_info()[2]

    @property
    def published_ns(self) -> int:
        """`time.monotonic_ns()` when it was published."""
        return self._frame_info()[3]

    @property
    def user_data(self) -> bytes:
        """What the publisher sent with it."""
        return self._frame_info()[4]

    @property
    def restarts(self) -> int:
        """How many publishers the subscriber had followed before this frame's."""
        return self._frame_info()[5]

    @property
    def timestamps_ns(self) -> NDArray[np.uint64]:
        """The timestamp of each line. All lines of a frame that is no window have the frame's."""
        return np.frombuffer(self._timestamps(), np.uint64)

    def line_info(self, line: int) -> LineInfo:
        """What a line of a window was published with. A negative `line` counts from the end."""
        if not -self.height <= line < self.height:
            raise ArgumentError(f"line {line} was asked for, and there are {self.height} lines")
        sequence, _, timestamp, published, user_data, _ = self._line_info(line % self.height)
        return LineInfo(sequence, timestamp, published, user_data)

    def _summary(self) -> str:
        return f"{self.sequence}: {super()._summary()}"
