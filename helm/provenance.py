"""Recognises a provenance file, and reads the file names that it signs. Helm checks the signature."""

import re

_START = re.compile(rb"^-----BEGIN PGP SIGNED MESSAGE-----\r?$", re.MULTILINE)
_FILE = re.compile(r"^ {1,8}(?P<quote>['\"]?)(\S.{0,255}?)(?P=quote): ['\"]?sha256:([0-9a-f]{64})", re.MULTILINE)


def is_signature(content: bytes) -> bool:
    return bool(_START.search(content)) and b"\n-----END PGP SIGNATURE-----" in content


def signed_names(content: bytes, digest: str) -> list[str]:
    """Returns the file names under which Helm accepts the archive with this SHA-256 digest."""
    files = content.decode(errors="replace").replace("\r\n", "\n").partition("\n...\n")[2]
    return [name for _, name, signed in _FILE.findall(files) if signed == digest]
