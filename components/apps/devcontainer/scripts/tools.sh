# Runs in upkeep's image, and brings sshd to a rootless pod.
set -eu
. /etc/devcontainer/files/base.sh

cp -Rf /usr/local/share/devcontainer/. /opt/devcontainer
mkdir -p /data/.devcontainer
[ ! -s $_key ] || exit 0

# ssh-keygen refuses to run for a user who has no name yet.
python3 - $_key <<'PROGRAM'
import pathlib, sys
from cryptography.hazmat.primitives import serialization as s
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

key, path = Ed25519PrivateKey.generate(), sys.argv[1]
pathlib.Path(f"{path}.pub").write_bytes(key.public_key().public_bytes(s.Encoding.OpenSSH, s.PublicFormat.OpenSSH))
(new := pathlib.Path(f"{path}.new")).touch(0o600)
new.write_bytes(key.private_bytes(s.Encoding.PEM, s.PrivateFormat.OpenSSH, s.NoEncryption()))
new.rename(path)
PROGRAM
