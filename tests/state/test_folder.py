import errno
import itertools
import os
import pathlib
import shutil
import stat
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from navtropy.errors import NavtropyError
from navtropy.runtime.store.folder import FolderStore
from navtropy.runtime.store.format import FORMAT
from navtropy.runtime.store.manifest import Manifest
from navtropy.state.part import Part


def checkpoint(number):
    return {
        "same": Part({"cells": np.arange(100)}),
        "counts": Part({"cells": np.full(1000, number)}, {"number": number}),
        "positions": Part(meta={"offset": number}),
    }


def contents(parts):
    return parts and {name: part.to_bytes() for name, part in parts.items()}


def commit(folder, *checkpoints):
    store = FolderStore(folder)
    for parts in checkpoints:
        store.commit(parts)
    store.close()


def load(folder):
    store = FolderStore(folder)
    try:
        return store.load()
    finally:
        store.close()


def files(folder):
    return {path.name: path.read_bytes() for path in (folder / "checkpoints").iterdir()}


def part_file(folder, part):
    return folder / "checkpoints" / f"part-{part.digest}"


@given(
    arrays.arrays(
        arrays.array_dtypes(allow_subarrays=True) | arrays.integer_dtypes(),
        arrays.array_shapes(min_dims=1, min_side=0),
    ).filter(lambda array: array.itemsize)
)
def test_a_part_comes_back_equal_and_writable(array):
    views = {"whole": array, "turned": array.T, "strided": array[::2]}
    back = Part.from_bytes(Part(views, {"line": "a\nb"}).to_bytes())
    assert back.meta == {"line": "a\nb"}
    for name, view in views.items():
        copy = back.arrays[name]
        assert (copy.dtype, copy.shape, copy.tobytes()) == (view.dtype, view.shape, view.tobytes())
        assert copy.flags.writeable


@pytest.mark.parametrize("aligned", [False, True])
def test_records_come_back_as_the_same_type_for_kernels(aligned):
    records = np.ones(2, np.dtype([("a", "u1"), ("b", "i8", 2), ("c", "u2")], align=aligned))
    restored = Part.from_bytes(Part({"records": records}).to_bytes()).arrays["records"]
    assert (restored.dtype, restored.dtype.isalignedstruct) == (records.dtype, aligned)


def test_a_new_folder_is_empty_then_private(tmp_path):
    folder = tmp_path / "new" / "state"
    assert load(folder) is None
    commit(folder, checkpoint(1))
    assert contents(load(folder)) == contents(checkpoint(1))
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.rglob("*")]}
    assert modes == {0o700, 0o600}


def test_a_second_store_is_refused_until_the_first_closes(tmp_path):
    first = FolderStore(tmp_path)
    with pytest.raises(NavtropyError, match="another navtropy is using"):
        FolderStore(tmp_path)
    first.close()
    assert load(tmp_path) is None


def test_a_file_is_not_a_state_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NavtropyError, match="cannot keep state in"):
        FolderStore(tmp_path / "file")


def test_a_held_part_is_not_written_again_and_a_transient_one_is_let_go(tmp_path):
    store, part = FolderStore(tmp_path), Part({"cells": np.arange(9)}, transient=True)
    store.commit({"part": part})
    inode = part_file(tmp_path, part).stat().st_ino
    assert part.arrays == {}
    store.commit({"part": part, "equal": Part({"cells": np.arange(9)})})
    store.commit({"part": part})
    assert part_file(tmp_path, part).stat().st_ino == inode
    assert store.load()["part"].arrays["cells"].tolist() == list(range(9))
    store.commit({})
    store.commit({})
    with pytest.raises(ValueError, match="no longer saved"):
        store.commit({"part": part})
    store.close()


def test_two_commits_erase_all_before_them(tmp_path):
    commit(tmp_path, {"users": Part(meta={"user": "forget-me"})})
    store = FolderStore(tmp_path)
    store.commit(checkpoint(1))
    assert any(b"forget-me" in data for data in files(tmp_path).values())
    store.commit(checkpoint(2))
    assert not any(b"forget-me" in data for data in files(tmp_path).values())
    assert store.size == sum(map(len, files(tmp_path).values()))
    store.close()


DAMAGE = {
    "flipped": lambda path: path.write_bytes(path.read_bytes()[:-1] + b"?"),
    "emptied": lambda path: path.write_bytes(b""),
    "deleted": pathlib.Path.unlink,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("target", ["part", "manifest"])
def test_a_damaged_checkpoint_falls_back_loudly_and_is_replaced(tmp_path, caplog, damage, target):
    commit(tmp_path, checkpoint(1), latest := checkpoint(2))
    newest = max(tmp_path.glob("*/manifest-*"))
    DAMAGE[damage](part_file(tmp_path, latest["counts"]) if target == "part" else newest)
    store = FolderStore(tmp_path)
    assert contents(store.load()) == contents(checkpoint(1))
    assert store.fell_back
    assert [record.levelname for record in caplog.records] == ["ERROR"]
    store.commit(checkpoint(2))
    store.close()
    assert contents(load(tmp_path)) == contents(checkpoint(2))
    DAMAGE[damage](max(tmp_path.glob("*/manifest-*")))
    assert contents(load(tmp_path)) == contents(checkpoint(1))


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("target", ["shared part", "manifests"])
@pytest.mark.parametrize("commits", [1, 2])
def test_nothing_whole_stops_the_start_and_deletes_nothing(tmp_path, damage, target, commits):
    commit(tmp_path, *(saved := [checkpoint(number) for number in range(commits)]))
    shared = list(tmp_path.glob(f"*/part-{saved[0]['same'].digest}*"))
    for path in shared if target == "shared part" else list(tmp_path.glob("*/manifest-*")):
        DAMAGE[damage](path)
    before = files(tmp_path)
    with pytest.raises(NavtropyError, match="restore the folder from a backup"):
        load(tmp_path)
    assert files(tmp_path) == before


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("transient", [False, True])
@pytest.mark.parametrize("later_commits", [0, 2])
def test_no_single_damaged_file_loses_the_state(tmp_path, damage, transient, later_commits):
    for victim in itertools.count():
        folder, lasting = tmp_path / str(victim), Part({"a": np.arange(9)}, transient=transient)
        store, expected = FolderStore(folder), lasting.to_bytes()
        store.commit(checkpoint(0))
        store.commit(checkpoint(1) | {"lasting": lasting})
        store.commit(checkpoint(2) | {"lasting": lasting})
        if victim == len(paths := sorted(folder.glob("checkpoints/*"))):
            break
        DAMAGE[damage](paths[victim])
        for number in range(later_commits):
            store.commit(checkpoint(3 + number) | {"lasting": lasting})
        store.close()
        assert load(folder)["lasting"].to_bytes() == expected
        if later_commits:  # They have mended it, so the state would survive the next fault too.
            copies = folder.glob(f"*/part-{lasting.digest}*")
            assert [path.read_bytes() for path in copies] == [expected] * 2
    store.close()
    assert victim >= 10


def test_a_part_that_is_damaged_before_its_second_checkpoint_is_written_again(tmp_path):
    store, parts = FolderStore(tmp_path), checkpoint(1)
    store.commit(checkpoint(0))
    store.commit(parts)
    DAMAGE["flipped"](part_file(tmp_path, parts["counts"]))
    store.commit(parts)
    assert contents(store.load()) == contents(checkpoint(1))
    store.close()


def test_a_newer_format_does_not_fall_back(tmp_path):
    commit(tmp_path, checkpoint(1), checkpoint(2))
    newest = max(tmp_path.glob("*/manifest-*"))
    newest.write_bytes(
        replace(Manifest.from_bytes(newest.read_bytes()), format=FORMAT + 1).to_bytes()
    )
    with pytest.raises(NavtropyError, match=f"has format {FORMAT + 1}.*run the version"):
        load(tmp_path)


def before_each_step(patch, action):
    """Call `action` before each call that changes the disk or waits for it."""

    def watched(function):
        def call(*arguments, **options):
            action()
            return function(*arguments, **options)

        return call

    for name in ("open", "fsync", "replace", "unlink"):
        patch.setattr(os, name, watched(getattr(os, name)))


@pytest.mark.parametrize("earlier", [0, 1, 2])
def test_a_crash_at_any_step_leaves_the_old_checkpoint_or_the_new(tmp_path, monkeypatch, earlier):
    folder, crashes = tmp_path / "state", []
    commit(folder, *map(checkpoint, range(earlier)))
    store, old = FolderStore(folder), contents(checkpoint(earlier - 1)) if earlier else None

    def crash():
        crashes.append(shutil.copytree(folder, tmp_path / str(len(crashes))))

    with monkeypatch.context() as patch:
        before_each_step(patch, crash)
        store.commit(checkpoint(7))
    store.close()
    outcomes = []
    for crashed in crashes:
        store = FolderStore(crashed)
        outcomes.append(contents(store.load()))
        assert not store.fell_back
        store.commit(checkpoint(8))
        store.commit(checkpoint(9))
        store.close()
        assert len({name.removesuffix(".copy") for name in files(crashed)}) == 2 + 5
    assert [key for key, _ in itertools.groupby(outcomes)] == [old, contents(checkpoint(7))]


@pytest.mark.parametrize("earlier", [0, 1, 2])
def test_an_error_at_any_step_loses_nothing_and_can_be_retried(tmp_path, monkeypatch, earlier):
    for failing in itertools.count():
        folder, steps, parts = tmp_path / str(failing), itertools.count(), checkpoint(7)
        parts["counts"].transient = True
        commit(folder, *map(checkpoint, range(earlier)))
        store, before = FolderStore(folder), files(folder)

        def fail(steps=steps, failing=failing):
            if next(steps) == failing:
                raise OSError(errno.EIO, "Input/output error")

        try:
            with monkeypatch.context() as patch:
                before_each_step(patch, fail)
                store.commit(parts)
        except OSError:
            # Only the sweep comes after the parts are told that they are saved.
            assert parts["counts"].digest or files(folder) == before
            store.commit(parts)
            assert contents(store.load()) == contents(checkpoint(7))
            assert not store.fell_back
        else:
            break
        finally:
            store.close()
    assert failing > 10


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small tmpfs cannot be mounted here")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_keeps_the_last_checkpoint(small_disk):
    commit(small_disk, checkpoint(1))
    store, before = FolderStore(small_disk), files(small_disk)
    with pytest.raises(OSError, match="No space left"):
        store.commit(checkpoint(2) | {"large": Part({"cells": np.arange(100_000)})})
    assert files(small_disk) == before
    store.commit(checkpoint(3))
    store.close()
    assert contents(load(small_disk)) == contents(checkpoint(3))
