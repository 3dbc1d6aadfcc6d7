"""The limits on what is read from a repository. Each is well above real use."""

MIB = 1 << 20

INDEX_BYTES = 128 * MIB
"""After decompression. The largest public indexes have about 30 MB."""
ENTRY_BYTES = 4 * MIB
"""The most of an index that is parsed in one piece."""
ENTRIES = 500_000
"""Versions in an index, or tags in a registry."""
URL_LENGTH = 2048
NESTING = 32
ALIAS_BYTES = 32 * MIB
"""All the text that YAML anchors hold and aliases repeat."""
ARCHIVE_BYTES = 100 * MIB
UNPACKED_BYTES = 256 * MIB
"""Of an archive that has no digest, which is unpacked to check it."""
DOCUMENT_BYTES = 4 * MIB
"""A manifest, a config, a token or a provenance file."""
PAGE_BYTES = 32 * MIB
"""A page of tags, which may hold all of them."""
INDEX_MANIFESTS = 8
"""How many manifests of an OCI image index are fetched in search of a chart."""
PAGES = 1000
REDIRECTS = 10
CONNECTIONS = 8

CONNECT_SECONDS = 10.0
STALL_SECONDS = 20.0
STALL_BYTES = 16 * 1024
"""A reply has stalled when STALL_SECONDS of waiting bring less than this."""
REPLY_SECONDS = 600.0
REGISTRY_SECONDS = 1800.0
"""All the requests of one reading of a registry."""
RETRY_AFTER_SECONDS = 3600.0

REGISTRY_RETRIES = 5
"""As in Helm, and so is the backoff."""
HTTP_RETRIES = 2
FIRST_BACKOFF_SECONDS = 0.25
LAST_BACKOFF_SECONDS = 3.0
RETRY_WAIT_SECONDS = 10.0
"""The longest `Retry-After` that a sync waits for."""


def size(count: int) -> str:
    return f"{count // MIB} MiB" if count >= MIB else f"{count} bytes"
