"""A real OCI registry on loopback, behind a password, filled by real Helm."""

import json
import os
import re
import shutil
import subprocess
import time
from base64 import b64encode
from pathlib import Path

import pytest

from upkeep.sandbox.programs import kubernetes_bin


class Registry:
    def __init__(self, folder, username, password):
        self._folder = Path(folder)
        self._username, self._password = username, password

    def __enter__(self):
        for program, package in {"docker-registry": "docker-registry", "htpasswd": "apache2-utils"}.items():
            if not shutil.which(program):
                pytest.skip(f"needs {program}, from the Debian package {package}")
        self._folder.mkdir(parents=True, exist_ok=True)
        users, config, log = (self._folder / name for name in ("users", "registry.json", "registry.log"))
        hashing = ["htpasswd", "-ciB", "-C", "4", users, self._username]
        subprocess.run(hashing, input=self._password, text=True, check=True, capture_output=True)
        settings = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": str(self._folder / "storage")}},
            "http": {"addr": "127.0.0.1:0"},
            "auth": {"htpasswd": {"realm": "charts", "path": str(users)}},
        }
        config.write_text(json.dumps(settings))
        with log.open("w") as out:
            self._process = subprocess.Popen(["docker-registry", "serve", config], stdout=out, stderr=out)
        deadline = time.monotonic() + 30
        while not (listening := re.search(r"listening on (127\.0\.0\.1:\d+)", log.read_text())):
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                pytest.fail(f"the registry did not start: {log.read_text()}")
            time.sleep(0.02)
        self.url = f"oci://{listening[1]}"
        login = b64encode(f"{self._username}:{self._password}".encode()).decode()
        (self._folder / "login.json").write_text(json.dumps({"auths": {listening[1]: {"auth": login}}}))
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._process.kill()
        self._process.wait()

    def push(self, archive, path, provenance=None):
        """Pushes an archive's bytes, which Helm files as `<path>/<chart>:<version>`."""
        file = self._folder / "chart.tgz"
        file.write_bytes(archive)
        file.with_suffix(".tgz.prov").unlink(missing_ok=True)
        if provenance:
            file.with_suffix(".tgz.prov").write_bytes(provenance)
        result = subprocess.run(
            [kubernetes_bin() / "helm", "push", file, f"{self.url}/{path}".rstrip("/"), "--plain-http"],
            env={
                "PATH": os.environ["PATH"],
                "HOME": str(self._folder),
                "HELM_REGISTRY_CONFIG": str(self._folder / "login.json"),
            },
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert result.returncode == 0, result.stderr
