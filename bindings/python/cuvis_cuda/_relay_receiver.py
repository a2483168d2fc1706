"""The other ranks of the relay, which publish what rank 0 sends."""

import itertools
import time
from collections.abc import Mapping

from ._devices import HOST
from ._errors import DamagedError, LimitError
from ._image import Image
from ._making import empty
from ._publisher import Publisher
from ._relay_link import Link, Message

# Half of what a frame can carry, which leaves room for keys that later frames add.
_FRAME_KEYS, _FRAME_KEY_BYTES = 2048, 32 << 10
_MAX_MISSED = (1 << 32) - 1
# A subscriber that waits for a channel finds it within about 20 ms.
_DISCOVERY_SECONDS = 0.1
# The most that a channel can have, so that any subscriber's window fits.
_STAND_IN_LINES = 1 << 16


def _channel_keys(keys: Mapping[str, str], images: int) -> dict[str, str]:
    """The keys of a first frame that are too many for a frame of its own, the longest first.

    A subscriber cannot tell the channel's keys from the frame's. If one of the frame's became the
    channel's, later frames that lack it would show it. So all keys that fit travel with each frame.
    """
    sizes = {key: len((key + text).encode(errors="surrogateescape")) for key, text in keys.items()}
    shortest = sorted(keys, key=sizes.__getitem__)[: _FRAME_KEYS // images]
    totals = zip(shortest, itertools.accumulate(map(sizes.__getitem__, shortest)), strict=True)
    carried = {key for key, total in totals if total <= _FRAME_KEY_BYTES // images}
    return {key: text for key, text in keys.items() if key not in carried}


class Receiver:
    def __init__(self, name: str, device: int, live: bool, subscribers: int, link: Link) -> None:
        self._name, self._device, self._link = name, device, link
        self._is_live, self._subscribers = live, subscribers
        self._publisher: Publisher | None = None
        self._forms: dict[str, Message] = {}
        self._sequence = 0

    def run(self) -> bool:
        """Publishes until the channel ends. If its publisher died, leaves ours open for a crash."""
        while (message := self._link.receive())["kind"] != "end":
            match message["kind"], self._publisher:
                case "heartbeat", _:
                    pass
                case "open", None:
                    self._open(message)
                case "frame", Publisher() as publisher:
                    self._publish_frame(publisher, message)
                case "lines", Publisher() as publisher:
                    self._publish_lines(publisher, message)
                case "close", _:
                    self._close()
                case kind, _:
                    raise DamagedError(f"rank 0 sent an unexpected message, {kind!r}")
        if not self._forms:
            self._open_stand_in()
        if not message["has_died"]:
            self._close()
        self._link.confirm()
        return not message["has_died"]

    def _open(self, message: Message) -> None:
        self._forms, self._sequence = message["images"], 0
        options = {"slots": message["slots"], "live": self._is_live}
        if message["lines"]:
            form = self._forms["cube"] | {"shape": (None, *self._forms["cube"]["shape"][1:])}
            self._publisher = Publisher(self._name, device=self._device, **form, **options)
        else:
            for form in self._forms.values():
                form["metadata"] = _channel_keys(form["metadata"], len(self._forms))
            model = {key: empty(device=HOST, **form) for key, form in self._forms.items()}
            self._publisher = Publisher.like(self._name, model, self._device, **options)
        self._await_subscribers(self._publisher, awaits_waiting=not self._is_live)

    def _open_stand_in(self) -> None:
        """Gives subscribers a channel whose end they can see, if the camera sent no frame.

        Only a frame tells a channel's form. Every kind of subscriber can join one of lines.
        """
        line = None, 1, 1
        self._publisher = Publisher(self._name, line, "uint8", self._device, slots=_STAND_IN_LINES)
        self._await_subscribers(self._publisher, awaits_waiting=True)

    def _await_subscribers(self, publisher: Publisher, *, awaits_waiting: bool) -> None:
        if awaits_waiting:
            time.sleep(_DISCOVERY_SECONDS)
            publisher.wait_for_subscribers(0)
        if self._subscribers:
            publisher.wait_for_subscribers(self._subscribers)

    def _close(self) -> None:
        if self._publisher is not None:
            self._publisher.close()
        self._publisher = None

    def _missed_before(self, sequence: int, count: int = 1) -> int:
        """Sequence numbers pass over what is missed, and so stay those of the camera."""
        missed, self._sequence = sequence - self._sequence - 1, sequence + count - 1
        return min(missed, _MAX_MISSED)

    def _publish_frame(self, publisher: Publisher, message: Message) -> None:
        sequence, timestamp, user_data = message["stamp"]
        stamp = {
            "missed": self._missed_before(sequence),
            "timestamp_ns": timestamp,
            "user_data": bytes.fromhex(user_data),
        }
        for key, form in self._forms.items():
            if lost := sorted(form["metadata"].keys() - message["keys"][key].keys()):
                raise LimitError(
                    f"frame {sequence} lacks the key {lost[0]!r}, which the relay has made one of "
                    f"the channel's, since the first frame's image {key!r} had over "
                    f"{_FRAME_KEYS // len(self._forms):,} keys or "
                    f"{_FRAME_KEY_BYTES // len(self._forms):,} bytes of them"
                )
        if len(self._forms) == 1:
            shared = self._forms["cube"]["metadata"].items()
            own = dict(item for item in message["keys"]["cube"].items() if item not in shared)
            self._link.receive_pixels(slot := publisher.acquire())
            publisher.publish(slot, complete=True, metadata=own, **stamp)
            return
        # Only the cube of a slot can be given keys, so a measurement is published as a copy.
        images: dict[str, Image] = {}
        for key, keys in message["keys"].items():
            images[key] = empty(device=self._device, **self._forms[key] | {"metadata": keys})
            self._link.receive_pixels(images[key])
        publisher.publish(images, **stamp)

    def _publish_lines(self, publisher: Publisher, message: Message) -> None:
        form, stamps = self._forms["cube"], message["lines"]
        block = empty((len(stamps), *form["shape"][1:]), form["dtype"], HOST, layout=form["layout"])
        self._link.receive_pixels(block)
        lines = block.numpy()
        # One call takes lines that have no gap between them, and the same user data.
        runs = itertools.groupby(enumerate(stamps), lambda each: (each[1][0] - each[0], each[1][2]))
        for (_, user_data), run in runs:
            places, own = zip(*run, strict=True)
            publisher.publish(
                lines[places[0] : places[-1] + 1],
                missed=self._missed_before(own[0][0], len(own)),
                timestamp_ns=[timestamp for _, timestamp, _ in own],
                user_data=bytes.fromhex(user_data),
            )
