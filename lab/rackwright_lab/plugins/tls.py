"""A stand-in for pulumi-tls: keys and certificates."""

import base64
import hashlib

from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from rackwright_lab.plugins.certificates import CertRequest, LocallySignedCert, SelfSignedCert
from rackwright_lab.plugins.protocol import Failure, Properties, ResourceType, serve

_CURVES = {"P224": ec.SECP224R1(), "P256": ec.SECP256R1(), "P384": ec.SECP384R1(), "P521": ec.SECP521R1()}


def _generate(
    inputs: Properties,
) -> rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey | ed25519.Ed25519PrivateKey:
    match inputs["algorithm"]:
        case "RSA":
            return rsa.generate_private_key(65537, int(inputs["rsaBits"]))
        case "ECDSA" if inputs["ecdsaCurve"] in _CURVES:
            return ec.generate_private_key(_CURVES[inputs["ecdsaCurve"]])
        case "ED25519":
            return ed25519.Ed25519PrivateKey.generate()
    raise Failure(f"algorithm must be RSA, ECDSA or ED25519, and ecdsaCurve one of {', '.join(_CURVES)}")


class PrivateKey(ResourceType):
    always_secret = ("privateKeyOpenssh", "privateKeyPem", "privateKeyPemPkcs8")
    outputs = (
        *always_secret,
        "publicKeyOpenssh",
        "publicKeyPem",
        "publicKeyFingerprintMd5",
        "publicKeyFingerprintSha256",
    )

    def with_defaults(self, inputs: Properties) -> Properties:
        return {"ecdsaCurve": "P224", "rsaBits": 2048, **inputs}

    def replaces(self, name: str) -> bool:
        return True

    async def create(self, name: str, inputs: Properties) -> tuple[str, Properties]:
        key = _generate(inputs)

        def private(form: PrivateFormat) -> str:
            return key.private_bytes(Encoding.PEM, form, NoEncryption()).decode()

        public_pem = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
        edwards = inputs["algorithm"] == "ED25519"
        outputs = dict.fromkeys(self.outputs, "") | {
            "privateKeyPem": private(PrivateFormat.PKCS8 if edwards else PrivateFormat.TraditionalOpenSSL),
            "privateKeyPemPkcs8": private(PrivateFormat.PKCS8),
            "publicKeyPem": public_pem.decode(),
        }
        # SSH has no P224, which is the default curve: such a key has empty OpenSSH forms.
        if (inputs["algorithm"], inputs["ecdsaCurve"]) != ("ECDSA", "P224"):
            line = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
            blob = base64.b64decode(line.split()[1])
            sha256 = base64.b64encode(hashlib.sha256(blob).digest()).decode().rstrip("=")
            outputs |= {
                "privateKeyOpenssh": private(PrivateFormat.OpenSSH),
                "publicKeyOpenssh": line + "\n",
                "publicKeyFingerprintMd5": hashlib.md5(blob).digest().hex(":"),
                "publicKeyFingerprintSha256": f"SHA256:{sha256}",
            }
        return hashlib.sha1(public_pem).hexdigest(), outputs


if __name__ == "__main__":
    serve(
        "tls",
        {
            "tls:index/privateKey:PrivateKey": PrivateKey(),
            "tls:index/certRequest:CertRequest": CertRequest(),
            "tls:index/selfSignedCert:SelfSignedCert": SelfSignedCert(),
            "tls:index/locallySignedCert:LocallySignedCert": LocallySignedCert(),
        },
    )
