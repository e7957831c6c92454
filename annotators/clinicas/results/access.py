"""Who may read what we write.

A new file or folder is for its owner alone. In a folder that is open to its group and closed to everyone else, the
group gets the same access to it. A file that replaces another takes over its mode and its group.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import IO

_READ_AND_WRITE = 0o666


def folder_mode(parent: Path) -> int:
    """Returns the mode for a new folder in `parent`."""
    mode = parent.stat().st_mode
    return stat.S_IRWXU if mode & stat.S_IRWXO else stat.S_IRWXU | mode & stat.S_IRWXG


def file_mode(parent: Path) -> int:
    """Returns the mode for a new file in `parent`."""
    return folder_mode(parent) & _READ_AND_WRITE


def make_folder(path: Path) -> None:
    """Creates a folder and its missing parents. One that exists keeps its mode."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(folder_mode(path.parent), exist_ok=True)


def create_file(path: Path, mode: int) -> IO[bytes]:
    """Opens a new file for writing. Raises FileExistsError if there is one."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def copy_access(earlier: os.stat_result, path: Path) -> None:
    """Gives `path` the mode and group of the file that it is to replace."""
    current, mode = path.stat(), stat.S_IMODE(earlier.st_mode)
    if current.st_gid != earlier.st_gid:
        try:
            os.chown(path, -1, earlier.st_gid)
        except PermissionError:
            # What one group was allowed must not pass to another.
            mode &= ~stat.S_IRWXG
    if stat.S_IMODE(current.st_mode) != mode:
        # Some network disks have no modes.
        with suppress(PermissionError):
            path.chmod(mode)


def move_into_place(finished: Path, target: Path) -> None:
    """Renames a finished file to `target`, so that it appears whole or not at all."""
    try:
        copy_access(target.stat(), finished)
    except FileNotFoundError:
        make_folder(target.parent)
    finished.replace(target)
