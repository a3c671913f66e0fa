import stat
import struct
import zipfile
from pathlib import Path

import pytest

from harness.data.progress import Progress
from harness.errors import InputError
from harness.synthesis.importing import archive


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def pack(*entries, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("set.zip", "w", method) as packed:
        for name, content in entries:
            packed.writestr(name, content)


def unpack():
    with archive.unpacked(Path("set.zip"), Progress(quiet=True)) as folder:
        assert not any(path.is_symlink() for path in folder.rglob("*"))
        return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def refused(message):
    with pytest.raises(InputError, match=message):
        unpack()
    return [path.name for path in Path().rglob("*") if path.is_file()] == ["set.zip"]


def test_windows_paths_inner_links_and_a_macs_litter_are_understood():
    pack(("a\\b.txt", "b"), (link("c/d.txt"), "../a/b.txt"), ("__MACOSX/a/._b.txt", ""), ("./e/", ""))
    assert unpack() == {"a/b.txt": "b", "c/d.txt": "b"}


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "{here}/out.txt", "C:/out.txt"])
def test_a_path_cannot_leave_the_folder(name, tmp_path):
    pack(("fine.txt", ""), (name.format(here=tmp_path), "x"))
    assert refused("would leave the folder")


@pytest.mark.parametrize("target", ["..", "../../../set.zip", "{here}", "way"])
def test_a_link_cannot_leave_the_folder(target, tmp_path):
    pack((link("way"), target.format(here=tmp_path)), ("way/out.txt", "x"))
    assert refused("not a file in the zip")


def test_bombs_are_refused_before_they_are_unpacked(monkeypatch):
    monkeypatch.setattr(archive, "ALWAYS_ALLOWED_BYTES", 1 << 20)
    monkeypatch.setattr(archive, "MOST_ENTRIES", 50)
    pack(("zeros", bytes(4 << 20)))
    assert refused("would unpack to 4 MiB.*100 times its size")
    pack(("zeros", bytes(1 << 19)), *[(link(f"copy{number}"), "zeros") for number in range(20)])
    assert refused("would unpack to 10 MiB")
    pack(*[(str(number), "") for number in range(51)])
    assert refused("limit of 50 entries")
    pack(("zeros", bytes(10)), method=zipfile.ZIP_BZIP2)
    assert refused("not compressed by deflate")


def test_an_entry_cannot_be_larger_than_it_declares():
    pack(("zeros", bytes(1 << 20)))
    Path("set.zip").write_bytes(Path("set.zip").read_bytes().replace(struct.pack("<I", 1 << 20), struct.pack("<I", 9)))
    assert refused("set.zip, at zeros: is damaged")


def test_a_broken_or_ambiguous_zip_is_explained():
    pack(("a.txt", "1"), ("./a.txt", "2"))
    assert refused("two entries named")
    pack(("a", "1"), ("a/b", "2"))
    assert refused("at a/b: cannot be unpacked")
    Path("set.zip").write_bytes(Path("set.zip").read_bytes()[:40])
    assert refused("damaged or not a zip file")
