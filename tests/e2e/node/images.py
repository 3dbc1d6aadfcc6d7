"""Handing containerd an image of one layer, with no registry and no builder."""

import hashlib
import json
import platform
import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.e2e.node.root_fs import write_layer
from tests.support.waiting import until

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def import_image(reference, settings, **contents):
    with TemporaryDirectory() as scratch:
        layout, archive = Path(scratch, "layout"), Path(scratch, "image.tar")
        (layout / "blobs/sha256").mkdir(parents=True)
        write_layer(layout / "layer", **contents)
        _describe(layout, _store(layout / "layer", "layer.v1.tar"), reference, settings)
        with tarfile.open(archive, "w") as tar:
            for entry in layout.iterdir():
                tar.add(entry, entry.name)
        import_archive(reference, archive)


def import_archive(reference, archive):
    ctr("images", "import", archive)
    # The kubelet sees it only once containerd's CRI side has caught up.
    until(lambda: "io.cri-containerd.image=managed" in ctr("images", "list", f'name=="{reference}"'))


def ctr(*arguments):
    done = subprocess.run(["ctr", "--namespace=k8s.io", *arguments], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _describe(layout, layer, reference, settings):
    """Complete an OCI image layout around its layer."""

    def store(document, kind):
        (layout / kind).write_text(json.dumps(document))
        return _store(layout / kind, kind)

    config = {
        "architecture": _ARCHITECTURES[platform.machine()],
        "os": "linux",
        "config": {"Env": [_PATH], **settings},
        "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
    }
    manifest = {"schemaVersion": 2, "config": store(config, "config.v1+json"), "layers": [layer]}
    named = store(manifest, "manifest.v1+json") | {"annotations": {"io.containerd.image.name": reference}}
    (layout / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [named]}))
    (layout / "oci-layout").write_text(json.dumps({"imageLayoutVersion": "1.0.0"}))


def _store(file, kind):
    """Move a file among the blobs beside it, and return its descriptor."""
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    size = file.rename(file.parent / "blobs/sha256" / digest).stat().st_size
    return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": f"sha256:{digest}", "size": size}
