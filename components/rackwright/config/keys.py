"""The types of settings that hold SSH keys and certificates, and their validators."""

import re
from typing import Annotated, Any

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from pydantic import AfterValidator, BeforeValidator

from rackwright.config.model import is_empty
from rackwright.config.types import Document, given_items, inline

_KEY = re.compile(r"(?<!\S)((?:ssh|ecdsa|sk)-\S+)\s+(AAAA\S+)")
_EXPECTED = "Give one public key, as in a .pub file: ssh-ed25519 AAAA..."
_PINNABLE = ("ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521")
"""The types of host keys that steps can pin, in order of preference."""
_OTHER_FORMATS = {
    "PuTTY-User-Key-File": "This is PuTTY's format. Export the key in OpenSSH's with puttygen",
    "BEGIN SSH2 PUBLIC KEY": "This is a public key in RFC 4716 form. Convert it with ssh-keygen -i -f",
    "BEGIN PUBLIC KEY": "This is a public key in PEM form. Convert it with ssh-keygen -i -m PKCS8 -f",
    "-cert-v01@openssh.com AAAA": "This is a certificate. Give the key itself",
}

# The options of an authorized_keys line, from sshd(8).
_FLAGS = (
    *(
        "cert-authority",
        "restrict",
        "no-touch-required",
        "touch-required",
        "no-verify-required",
        "verify-required",
    ),
    *("agent-forwarding", "port-forwarding", "pty", "user-rc", "x11-forwarding"),
    *("no-agent-forwarding", "no-port-forwarding", "no-pty", "no-user-rc", "no-x11-forwarding"),
)
_WITH_VALUES = (
    *("command", "environment", "expiry-time", "from"),
    *("permitlisten", "permitopen", "principals", "tunnel"),
)
_QUOTED = r'"(?:\\"|[^"])*+"'
_OPTION = rf"(?:{'|'.join(_FLAGS)}|(?:{'|'.join(_WITH_VALUES)})={_QUOTED})"
_OPTIONS = re.compile(rf"{_OPTION}(?:,{_OPTION})*(?=\s)", re.IGNORECASE)


def _key_lines(text: str) -> list[str]:
    """Return the lines that are neither blank nor comments."""
    lines = [line.strip() for line in text.splitlines()]
    return [line for line in lines if line and not line.startswith("#")]


def _only_line(text: str) -> str:
    """Return the one line that is neither blank nor a comment, or refuse the text."""
    _refuse_other_formats(text)
    if "PRIVATE KEY-----" in text:
        raise ValueError("This is a private key. Give its .pub file")
    lines = _key_lines(text)
    if not lines and _KEY.search(text):
        raise ValueError(f"This key is commented out. {_EXPECTED}")
    if len(lines) > 1:
        raise ValueError(f"This has {len(lines)} lines. {_EXPECTED}")
    if not lines:
        raise ValueError(_EXPECTED)
    return lines[0]


def _checked(found: re.Match[str] | None) -> str:
    """Return a match of `_KEY` as `type data`, and refuse it if it is not a valid public key."""
    if found is None:
        raise ValueError(_EXPECTED)
    key = f"{found[1]} {found[2]}"
    try:
        serialization.load_ssh_public_key(key.encode())
    except (ValueError, UnsupportedAlgorithm):
        raise ValueError(_EXPECTED) from None
    return key


def _split_options(line: str) -> tuple[str, str]:
    """Split an authorized_keys line into its leading options, which may be empty, and the rest."""
    found = _OPTIONS.match(line)
    return (found[0], line[found.end() :].lstrip()) if found else ("", line)


def _public_key(text: str) -> str:
    """Find the key in a line of a .pub file, of known_hosts or of `ssh-keyscan`."""
    line = _only_line(text)
    if line.startswith("@") or _split_options(line)[0]:
        raise ValueError(f"Options before the key are not supported here. {_EXPECTED}")
    return _checked(_KEY.search(line))


def _authorized_key(text: str) -> str:
    """Normalise a line of authorized_keys: keep its options and its key, and drop its comment."""
    options, rest = _split_options(_only_line(text))
    if not _KEY.match(rest) and _KEY.search(rest):
        raise ValueError(
            "sshd would not understand what stands before this key. "
            'Give options as authorized_keys takes them: from="192.0.2.0/24",no-pty ssh-ed25519 AAAA...'
        )
    return f"{options} {_checked(_KEY.match(rest))}".lstrip()


def without_options(authorized_key: str) -> str:
    """Return the type and data of a key that `AuthorizedKey` has normalised."""
    return " ".join(authorized_key.split()[-2:])


def _each_authorized_key(value: Any) -> list[Any]:
    """Split each item into its keys. A file may hold several keys, or only keys that are commented out."""
    keys: list[Any] = []
    for item in map(inline, given_items(value)):
        if is_empty(item):
            raise ValueError(f"A file of keys is empty. {_EXPECTED}")
        has_keys = isinstance(item, str) and _KEY.search(item)
        keys += _key_lines(item) if has_keys else [item]
    return keys


def _revoked_key(text: str) -> str:
    """Find the key in a text, whatever surrounds it. A key that is commented out is still revoked."""
    found = list(_KEY.finditer(text))
    if len(found) > 1:
        raise ValueError(f"This has {len(found)} keys. {_EXPECTED}")
    return _checked(found[0] if found else None)


def _host_key(text: str) -> str:
    """Choose the key to pin from a .pub file, or from all that `ssh-keyscan` prints for one host."""
    lines = _key_lines(text)
    if len(lines) < 2 or not _KEY.search(text):
        lines = [_only_line(text)]
    keys = sorted({_public_key(line) for line in lines})
    by_type = {key.split()[0]: key for key in keys}
    hosts = {line.split()[0] for line in lines if not _KEY.match(line) and not line.startswith("|")}
    if len(by_type) < len(keys) or len(hosts) > 1:
        raise ValueError("This has the keys of several hosts. Give those of one")
    for kind in _PINNABLE:
        if kind in by_type:
            return by_type[kind]
    raise ValueError(
        "pulumi-command can pin only an Ed25519 or ECDSA key. For RSA it uses SHA-1, which sshd refuses. "
        "Give the host's /etc/ssh/ssh_host_ed25519_key.pub"
    )


def _refuse_other_formats(text: str) -> None:
    """Name what a text is, if it is a kind of key that is easily mistaken for the one that is wanted."""
    for marker, advice in _OTHER_FORMATS.items():
        if marker in text:
            raise ValueError(advice)


def public_half(private_key: str) -> str:
    """Return the public key, in OpenSSH's format, of an OpenSSH or PEM private key without a passphrase."""
    load = (
        serialization.load_ssh_private_key if "OPENSSH" in private_key else serialization.load_pem_private_key
    )
    try:
        key = load(private_key.encode(), None)
    except TypeError:
        raise ValueError("This key has a passphrase. Load it into an SSH agent, and use that") from None
    except UnsupportedAlgorithm as error:
        if "sk-" in str(error) or "sk key" in str(error):
            cause = "This is the handle of a key on a hardware security key"
        else:
            cause = f"This key is encrypted, or of a type that cannot be read ({error})"
        raise ValueError(f"{cause}. Load it into an SSH agent, and use that") from None
    except ValueError:
        _refuse_other_formats(private_key)
        if _KEY.match(private_key):
            raise ValueError("This is a public key. Give the file without .pub") from None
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
"""An SSH public key without options, such as a host key."""
AuthorizedKey = Annotated[Document, AfterValidator(_authorized_key)]
"""An SSH public key that may log in, with any authorized_keys options that restrict it."""
RevokedKey = Annotated[Document, AfterValidator(_revoked_key)]
"""An SSH public key to remove. Options, comments and anything else around it are ignored."""
SPLIT_KEY_FILES = BeforeValidator(_each_authorized_key)
"""Annotates a list of `AuthorizedKey`, so that an item may be a whole authorized_keys file."""
HostKey = Annotated[Document, AfterValidator(_host_key)]
"""An SSH host key that steps can pin, which rules out RSA. Of several keys of one host, the best is taken."""
PrivateKey = Annotated[Document, AfterValidator(_private_key)]
"""An SSH private key without a passphrase."""
Certificates = Annotated[Document, AfterValidator(_certificates)]
"""One or more X.509 certificates in PEM form."""
