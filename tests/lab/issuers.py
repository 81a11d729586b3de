"""An OpenID Connect issuer: static discovery and keys on the lab's web server, under its private CA."""

import base64
import json
import ssl
import time
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from rackwright_lab.addresses import PRIVATE_MIRROR
from rackwright_lab.paths import OWN_DOWNLOADS
from rackwright_lab.site import pki


def _encoded(content):
    return base64.urlsafe_b64encode(content).decode().rstrip("=")


class Issuer:
    def __init__(self, name):
        self.url = f"https://{PRIVATE_MIRROR}/{name}"
        self._key = rsa.generate_private_key(65537, 2048)
        modulus = self._key.public_key().public_numbers().n.to_bytes(256, "big")
        folder = OWN_DOWNLOADS / name
        (folder / ".well-known").mkdir(parents=True)
        discovery = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        (folder / ".well-known/openid-configuration").write_text(json.dumps(discovery))
        (folder / "keys").write_text(
            json.dumps({"keys": [{"kty": "RSA", "n": _encoded(modulus), "e": "AQAB"}]})
        )

    def settings(self, **groups):
        authority = pki.PRIVATE.certificate.read_text()
        return {"issuer": self.url, "client_id": "cluster", "ca_certificates": authority, "groups": groups}

    def token(self, user, *groups):
        claims = {
            "iss": self.url,
            "aud": "cluster",
            "sub": user,
            "groups": groups,
            "exp": int(time.time()) + 3600,
        }
        signed = ".".join(_encoded(json.dumps(part).encode()) for part in ({"alg": "RS256"}, claims))
        return f"{signed}.{_encoded(self._key.sign(signed.encode(), padding.PKCS1v15(), hashes.SHA256()))}"


def status_for(endpoint, token, path="/api/v1/namespaces/default/pods"):
    """The HTTP status with which an API server answers a request that carries a token."""
    any_certificate = ssl.create_default_context()
    any_certificate.check_hostname, any_certificate.verify_mode = False, ssl.CERT_NONE
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=any_certificate))
    try:
        request = Request(f"https://{endpoint}:6443{path}", headers={"Authorization": f"Bearer {token}"})
        return opener.open(request, timeout=20).status
    except HTTPError as error:
        return error.code
