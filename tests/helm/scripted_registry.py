"""An OCI registry with tokens and pages of two. Debian's cannot be made to fail on cue."""

import hashlib
import json
from urllib.parse import parse_qs

from tests.support.upstream import Answer, Upstream, chart_archive
from upkeep.helm.manifests import ARCHIVE, CONFIG, PROVENANCE

MANIFEST = "application/vnd.oci.image.manifest.v1+json"
INDEX = "application/vnd.oci.image.index.v1+json"


def digest_of(content, algorithm="sha256"):
    return f"{algorithm}:{hashlib.new(algorithm, content).hexdigest()}"


class Scripted(Upstream):
    """Without a `realm`, it asks for no token."""

    def __init__(self, realm=None, **options):
        super().__init__(**options)
        self.oci = "oci://" + self.url.partition("//")[2]
        self.realm, self.token, self.tags, self.handler = realm, "first", {}, self.serve

    def store(self, repository, media_type, content, algorithm="sha256"):
        """Stores a blob or a manifest under its digest, and returns its descriptor."""
        digest, kind = digest_of(content, algorithm), "manifests" if media_type in (MANIFEST, INDEX) else "blobs"
        self.files[f"/v2/{repository}/{kind}/{digest}"] = content
        return {"mediaType": media_type, "digest": digest, "size": len(content)}

    def tag(self, repository, tag, document):
        content = json.dumps({"schemaVersion": 2, **document}).encode()
        self.files[f"/v2/{repository}/manifests/{tag}"] = content
        self.tags.setdefault(repository, set()).add(tag)
        return self.store(repository, document["mediaType"], content)

    def put(self, repository, tag, kind=CONFIG, description="", provenance=None, algorithm="sha256", **layer):
        """Pushes a chart, and returns its manifest's descriptor. `layer` overrides what that says of the archive."""
        name, version = repository.rpartition("/")[2], tag.replace("_", "+")
        config = json.dumps({"name": name, "version": version, "description": description}).encode()
        archive = chart_archive(name, version, description=description)
        layers = [self.store(repository, ARCHIVE, archive, algorithm) | layer]
        layers += [self.store(repository, PROVENANCE, provenance)] if provenance else []
        manifest = {"mediaType": MANIFEST, "config": self.store(repository, kind, config), "layers": layers}
        return self.tag(repository, tag, manifest)

    def serve(self, request):
        if self.realm and request.headers["Authorization"] != f"Bearer {self.token}":
            return Answer(401, {"WWW-Authenticate": f'Bearer realm="{self.realm}/token",service="a,b"'}, b"")
        if "/manifests/" in request.path and (content := self.files.get(request.path)):
            kind = json.loads(content)["mediaType"]
            return Answer(200, {"Content-Type": kind, "Docker-Content-Digest": digest_of(content)})
        if request.path == "/v2/_catalog":
            key, names = "repositories", self.tags
        elif not (names := self.tags.get(request.path.removeprefix("/v2/").removesuffix("/tags/list"))):
            return None
        else:
            key = "tags"
        rest = sorted(name for name in names if name > parse_qs(request.query).get("last", [""])[0])
        link = {"Link": f'<{request.path}?last={rest[1]}>; rel="next"'} if rest[2:] else {}
        return Answer(200, link, json.dumps({key: rest[:2]}).encode())

    def fetched(self, kind):
        """The tags or digests of the GETs of "manifests" or "blobs"."""
        paths = [request.path for request in self.requests if request.method == "GET"]
        return [path.rpartition("/")[2] for path in paths if f"/{kind}/" in path]
