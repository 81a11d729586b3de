"""The lab's account at each DNS service, in the form of a stack's config. None of this is secret."""

from rackwright_lab.addresses import DNS_API_PORT, SERVICES

STAND_INS = f"http://{SERVICES}:{DNS_API_PORT}"

ACCOUNTS = {
    "rfc2136": {"server": SERVICES, "key_name": "lab", "secret": "cmFja3dyaWdodC1sYWItZG5zLXVwZGF0ZS1rZXk="},
    "cloudflare": {
        "endpoint": f"{STAND_INS}/cloudflare",
        "api_token": "lab-cloudflare-token-0123456789abcdefghi",
        "account_id": "0123456789abcdef0123456789abcdef",
    },
    "route53": {
        "endpoint": STAND_INS,
        "access_key_id": "LABACCESSKEY",
        "secret_access_key": "lab-route53-secret",
    },
    "ns1": {"endpoint": f"{STAND_INS}/ns1", "api_key": "lab-ns1-key"},
    "hover": {
        "endpoint": f"{STAND_INS}/hover",
        "username": "lab",
        "password": "lab-hover-password",
        "totp_secret": "RACKWRIGHTLABTOTPSECRET234567ABC",
    },
}
CLOUDFLARE_GLOBAL_KEY = {"email": "lab@example.test", "api_key": "0123456789abcdef0123456789abcdef01234"}
