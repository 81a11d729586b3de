"""Which requests for a kubelet's serving certificate are approved, with the real openssl."""

from ipaddress import IPv4Address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.unit.sandbox import Sandbox

OWN = "CN=system:node:left,O=system:nodes"
NAME, ADDRESS = x509.DNSName("left"), x509.IPAddress(IPv4Address("10.0.0.5"))


def is_approved(folder, names, subject=OWN, node="left"):
    request = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string(subject))
    request = request.add_extension(x509.SubjectAlternativeName(names), False)
    signed = request.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256())
    return (
        Sandbox(folder)
        .run(
            "distributions/kubeadm/scripts/approver.sh",
            then='asks_only_for "$REQUEST" "$NODE" 10.0.0.5 203.0.113.9',
            REQUEST=signed.public_bytes(serialization.Encoding.PEM).decode(),
            NODE=node,
        )
        .succeeded
    )


@pytest.mark.parametrize(
    "names", [[NAME], [NAME, ADDRESS], [x509.IPAddress(IPv4Address("203.0.113.9")), ADDRESS]]
)
def test_a_node_gets_its_own_name_and_addresses(tmp_path, names):
    assert is_approved(tmp_path, names)


@pytest.mark.parametrize(
    "other",
    [
        x509.DNSName("kubernetes"),
        x509.DNSName("left.example.org"),
        x509.DNSName("left, IP Address:10.0.0.5"),
        x509.DNSName("left\n"),
        x509.IPAddress(IPv4Address("10.96.0.1")),
        x509.UniformResourceIdentifier("left"),
    ],
)
@pytest.mark.parametrize("position", [0, 1, 2])
def test_it_gets_no_other(tmp_path, other, position):
    names = [NAME, ADDRESS]
    names.insert(position, other)
    assert not is_approved(tmp_path, names)


@pytest.mark.parametrize("subject", ["CN=system:node:right,O=system:nodes", f"{OWN},O=system:masters"])
def test_the_subject_must_be_the_node_alone(tmp_path, subject):
    assert not is_approved(tmp_path, [NAME], subject)
