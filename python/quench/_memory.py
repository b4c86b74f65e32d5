"""The file that this process and its child both map, so that an array is copied once and never parsed."""

from __future__ import annotations

import ctypes
import mmap
import os
import sys
import tempfile
import threading
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SMALLEST_REGION = 1 << 20
# A larger region gives its pages back after each use. Smaller ones keep theirs, since fresh pages cost more than the copy.
LARGEST_RESIDENT_REGION = 1 << 28


@dataclass(eq=False)
class Region:
    """A part of the file, which serves one call at a time."""

    offset: int
    size: int
    pages: mmap.mmap
    numbers: NDArray[np.float64]


class SharedMemory:
    """Lends regions. Their sizes are powers of two, so a growing job leaves behind less than it uses."""

    def __init__(self) -> None:
        # Neither file has a name, so nothing is left behind by a crash. Containers make /dev/shm too small.
        descriptor = _memory_file()
        self._on_disk = descriptor < 0
        self.file = tempfile.TemporaryFile(buffering=0) if self._on_disk else open(descriptor, "r+b", 0)  # noqa: SIM115
        self._lock = threading.Lock()
        self._length = 0
        self._free: list[Region] = []

    def take(self, size: int) -> Region | None:
        """Return a region of at least this many bytes, or None if the system has no room for one."""
        with self._lock:
            for region in self._free:
                if region.size >= size:
                    self._free.remove(region)
                    return region
            try:
                return self._append(max(SMALLEST_REGION, 1 << (size - 1).bit_length()))
            except OSError as error:
                if error.errno is None:  # from a signal handler
                    raise
                self.file.truncate(self._length)
                return None

    def _append(self, size: int) -> Region:
        offset, end = self._length, self._length + size
        if self._on_disk:  # a full disk must fail here, since writing to a mapped hole would then end the process
            self.file.seek(offset)
            while self.file.tell() < end:
                self.file.write(bytes(min(SMALLEST_REGION, end - self.file.tell())))
        else:
            self.file.truncate(end)
        pages = mmap.mmap(self.file.fileno(), size, offset=offset)
        self._length = end
        return Region(offset, size, pages, np.frombuffer(pages, np.float64))

    def give_back(self, region: Region) -> None:
        """Make a region available again, once the child has finished with it."""
        if sys.platform == "linux" and not self._on_disk and region.size > LARGEST_RESIDENT_REGION:
            region.pages.madvise(mmap.MADV_REMOVE)
        with self._lock:
            self._free.append(region)
            self._free.sort(key=lambda free: free.size)


def _memory_file() -> int:
    """Return the descriptor of a file that lives in memory, or -1. conda's Pythons lack os.memfd_create."""
    close_on_exec = 1
    create = getattr(ctypes.CDLL(None), "memfd_create", None)
    return int(create(b"quench", close_on_exec)) if create else -1


def share() -> SharedMemory | None:
    """Return shared memory, or None on Windows, where a mapped file cannot grow."""
    return None if os.name == "nt" else SharedMemory()
