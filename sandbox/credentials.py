"""A sandbox's keys, certificates and kubeconfig."""

import json
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID

_SERVER, _CLIENT = ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH
_LOOPBACK = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
_SIGNS_CERTIFICATES = x509.KeyUsage(
    digital_signature=True,
    key_cert_sign=True,
    crl_sign=False,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    encipher_only=False,
    decipher_only=False,
)


def write_credentials(pki: Path) -> None:
    pki.mkdir(mode=0o700)
    cluster = _Authority(pki, "ca")
    cluster.issue("api-server", "CN=kube-apiserver", _SERVER)
    cluster.issue("admin", "CN=sandbox-admin,O=system:masters", _CLIENT)
    # An authority of its own, so that no credential for the API server opens etcd.
    _Authority(pki, "etcd-ca").issue("etcd", "CN=etcd", _SERVER, _CLIENT)
    _write_key(pki / "service-accounts.key")


def write_kubeconfig(path: Path, pki: Path, server: str) -> None:
    def embed(name: str) -> str:
        return b64encode((pki / name).read_bytes()).decode()

    name = "upkeep-sandbox"
    cluster = {"server": server, "certificate-authority-data": embed("ca.crt")}
    user = {"client-certificate-data": embed("admin.crt"), "client-key-data": embed("admin.key")}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }
    path.touch(mode=0o600)
    path.write_text(json.dumps(kubeconfig, indent=2))


class _Authority:
    """Signs certificates into a folder. Its own key is never written, so nothing can be signed later."""

    def __init__(self, pki: Path, name: str) -> None:
        self._pki = pki
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._subject = f"CN=upkeep-sandbox-{name}"
        self._sign(name, self._subject, self._key, x509.BasicConstraints(True, 0), _SIGNS_CERTIFICATES)

    def issue(self, name: str, subject: str, *usages: x509.ObjectIdentifier) -> None:
        key = _write_key(self._pki / f"{name}.key")
        self._sign(name, subject, key, x509.ExtendedKeyUsage(usages), _LOOPBACK)

    def _sign(self, name: str, subject: str, key: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType) -> None:
        now = datetime.now(UTC)
        builder = (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(subject))
            .issuer_name(x509.Name.from_rfc4514_string(self._subject))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(hours=1))
            .not_valid_after(now + timedelta(days=365))
            # Python 3.13 refuses a chain without key identifiers.
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), False)
        )
        for extension in extensions:
            builder = builder.add_extension(extension, critical=extension is not _LOOPBACK)
        certificate = builder.sign(self._key, hashes.SHA256())
        (self._pki / f"{name}.crt").write_bytes(certificate.public_bytes(Encoding.PEM))


def _write_key(path: Path) -> ec.EllipticCurvePrivateKey:
    key = ec.generate_private_key(ec.SECP256R1())
    path.touch(mode=0o600)
    path.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()))
    return key
