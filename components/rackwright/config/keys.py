"""SSH keys and certificates in settings."""

import re
from typing import Annotated

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from pydantic import AfterValidator

from rackwright.config.types import Document


def _public_key(text: str) -> str:
    """Finds the key in a line of a .pub file, of known_hosts or of `ssh-keyscan`."""
    found = [" ".join(key) for key in re.findall(r"(?<!\S)((?:ssh|ecdsa|sk)-\S+)\s+(AAAA\S+)", text)]
    try:
        (key,) = found
        serialization.load_ssh_public_key(key.encode())
    except (ValueError, UnsupportedAlgorithm):
        raise ValueError("Give one public key, as in a .pub file: ssh-ed25519 AAAA...") from None
    return key


def _pinnable(key: str) -> str:
    if key.startswith("ssh-rsa"):
        raise ValueError(
            "pulumi-command can pin an RSA key only with SHA-1, which sshd refuses. "
            "Give the host's /etc/ssh/ssh_host_ed25519_key.pub"
        )
    return key


def public_half(private_key: str) -> str:
    load = (
        serialization.load_ssh_private_key if "OPENSSH" in private_key else serialization.load_pem_private_key
    )
    try:
        key = load(private_key.encode(), None)
    except (TypeError, UnsupportedAlgorithm):
        raise ValueError("This key has a passphrase. Load it into an SSH agent, and use that") from None
    except ValueError:
        raise ValueError(
            "Give the whole text of a private key, from its BEGIN line to its END line"
        ) from None
    return key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


def _private_key(text: str) -> str:
    # OpenSSH rejects a key with a space at the end of a line, or without its last newline.
    text = "".join(line.strip() + "\n" for line in text.strip().splitlines())
    public_half(text)
    return text


def _certificates(text: str) -> str:
    try:
        found = x509.load_pem_x509_certificates(text.encode())
    except ValueError:
        raise ValueError("Give certificates in PEM form, or {file: path}") from None
    return "".join(certificate.public_bytes(Encoding.PEM).decode() for certificate in found)


PublicKey = Annotated[Document, AfterValidator(_public_key)]
HostKey = Annotated[PublicKey, AfterValidator(_pinnable)]
PrivateKey = Annotated[Document, AfterValidator(_private_key)]
Certificates = Annotated[Document, AfterValidator(_certificates)]
