"""An image's file system, gathered from this machine."""

import io
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

_ELF = b"\x7fELF"
_FOLDERS = {"/home": 0o755, "/root": 0o700, "/run": 0o755, "/tmp": 0o1777, "/var/tmp": 0o1777}
_LINKS = {"/usr/bin/env": "/bin/busybox", "/var/run": "/run"}
_ACCOUNTS = {
    "/etc/passwd": "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n",
    "/etc/group": "root:x:0:\nnogroup:x:65534:\n",
}


def write_layer(path, *, programs, trees, files):
    """Write a tar of busybox and these. At the same path, a file wins over a program, and that over a tree."""
    busybox = _locate("busybox")
    applets = subprocess.run([busybox, "--list"], check=True, capture_output=True, text=True).stdout.split()
    links = {f"/bin/{applet}": "busybox" for applet in applets} | _LINKS
    programs = [_locate(program) for program in programs]
    members = [member for tree in trees for member in (Path(tree), *Path(tree).rglob("*"))]

    entries = {name: _entry(tarfile.DIRTYPE, mode) for name, mode in _FOLDERS.items()}
    entries |= {name: _entry(tarfile.SYMTYPE, 0o777, target=target) for name, target in links.items()}
    entries["/bin/busybox"] = _copy(busybox)
    entries |= {name: _literal(text) for name, text in _ACCOUNTS.items()}
    entries |= {str(member): _as_found(member) for member in members}
    entries |= {str(tree): _entry(tarfile.DIRTYPE, 0o755) for tree in map(Path, trees)}
    entries |= {str(file): _copy(file) for file in (*programs, *_libraries(programs, members))}
    entries |= {str(Path("/", name)): _literal(content) for name, content in files.items()}
    for name in list(entries):
        for parent in Path(name).parents[:-1]:
            entries.setdefault(str(parent), _entry(tarfile.DIRTYPE, 0o755))

    with tarfile.open(path, "w") as layer:
        for name, (header, source) in sorted(entries.items()):
            header.name = name.lstrip("/")
            with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as content:
                layer.addfile(header, content)


def _locate(program):
    # A loadable module need not be executable.
    found = shutil.which(program, mode=os.F_OK if Path(program).is_absolute() else os.X_OK)
    assert found, f"cannot put {program} in an image: this machine has no such program"
    return Path(found).absolute()


def _libraries(programs, members):
    binaries = [
        *filter(_is_binary, programs),
        *(file for file in members if not file.is_symlink() and _is_binary(file)),
    ]
    if not binaries:
        return set()
    # Some programs that ldd calls static still need the loader, which it names for any shell.
    listing = subprocess.run(["ldd", "/bin/sh", *binaries], capture_output=True, text=True).stdout
    return {Path(os.path.normpath(library)) for library in re.findall(r"(/\S+) \(0x", listing)}


def _is_binary(path):
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_ELF)) == _ELF


def _as_found(path):
    if path.is_symlink():
        return _entry(tarfile.SYMTYPE, 0o777, target=str(path.readlink()))
    return _entry(tarfile.DIRTYPE, path.stat().st_mode & 0o777) if path.is_dir() else _copy(path)


def _copy(path):
    found = path.stat()
    # Python checks its compiled files against their sources' times.
    return _entry(tarfile.REGTYPE, found.st_mode & 0o777, path, size=found.st_size, time=int(found.st_mtime))


def _literal(content):
    data = content.encode() if isinstance(content, str) else content
    return _entry(tarfile.REGTYPE, 0o755 if data.startswith((b"#!", _ELF)) else 0o644, data, size=len(data))


def _entry(kind, mode, source=b"", *, size=0, time=0, target=""):
    header = tarfile.TarInfo()
    header.type, header.mode, header.size, header.mtime, header.linkname = kind, mode, size, time, target
    return header, source
