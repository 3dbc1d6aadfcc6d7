"""The accounts that an image needs for sshd, and a person with a key."""

import shlex
import subprocess

from tests.support.waiting import until

# Root is locked, as in many images. sshd needs an account of its own.
ACCOUNTS = {
    "/etc/passwd": "root:x:0:0:root:/root:/bin/sh\nsshd:x:100:65534::/run/sshd:/bin/false\n",
    "/etc/shadow": "root:!:1::::::\n",
    "/etc/profile": 'for file in /etc/profile.d/*.sh; do . "$file"; done\n',
}


class Person:
    def __init__(self, folder, name):
        self.key, self.known_hosts = folder / name, folder / f"{name}.known_hosts"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key], check=True)
        self.public_key = self.key.with_suffix(".pub").read_text().strip()

    def ssh(self, command, *words, stdin=""):
        """The command from a status. A host key is learnt once, and any other is then refused."""
        program, *target = shlex.split(command)
        options = {
            "BatchMode": "yes",
            "ConnectTimeout": 3,
            "IdentitiesOnly": "yes",
            "IdentityAgent": "none",
            "StrictHostKeyChecking": "accept-new",
            "UserKnownHostsFile": self.known_hosts,
        }
        flags = ["-F", "none", "-i", self.key, *(f"-o{name}={value}" for name, value in options.items())]
        return subprocess.run(
            [program, *flags, *target, *words], input=stdin, capture_output=True, text=True, timeout=30
        )

    def run(self, command, *words, stdin=""):
        """kube-proxy learns of a ready pod a moment after the status does."""

        def attempt():
            done = self.ssh(command, *words, stdin=stdin)
            assert done.returncode == 0, done.stderr
            return done

        return until(attempt, 30).stdout
