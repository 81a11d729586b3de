"""Installing packages, with the real apt and gpg on a repository in a folder."""

import hashlib
import subprocess

from tests.unit.sandbox import Sandbox

LONG_AGO = "--faked-system-time=20200101T000000"


def test_an_ended_release_gets_the_newest_releases_copy_of_the_expired_key(tmp_path):
    def gpg(*arguments, **options):
        command = ["gpg", "--homedir", tmp_path, "--batch", "--passphrase=", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout

    try:
        gpg(LONG_AGO, "--quick-generate-key", "packages", "ed25519", "sign", "30d")
        expired = gpg("--armor", "--export")
        release = (
            f"Date: Wed, 01 Jan 2020 00:00:00 UTC\nSHA256:\n {hashlib.sha256().hexdigest()} 0 Packages\n"
        )
        signed = gpg("--faked-system-time=20200102T000000", "--clearsign", input=release)
        fingerprint = gpg("--with-colons", "--fingerprint").partition("fpr:::::::::")[2][:40]
        gpg("--quick-set-expire", fingerprint, "never")
        extended = gpg("--armor", "--export")
    finally:
        subprocess.run(["gpgconf", "--homedir", tmp_path, "--kill", "gpg-agent"], check=True)

    host, old = Sandbox(tmp_path), "mirror/core:/stable:/v1.33/deb"
    key = "etc/apt/keyrings/rackwright-kubernetes.asc"
    source = f"deb [signed-by=ROOT/{key}] file://ROOT/{old}/ /"
    host.write(
        {
            "etc/os-release": "ID=debian",
            "apt.conf": 'Dir "ROOT"; APT::Sandbox::User "root";',
            "var/lib/apt/lists/partial/none": "",
            "var/lib/dpkg/status": "",
            "etc/apt/sources.list.d/rackwright-kubernetes.list": source,
            key: expired,
            f"{old}/InRelease": signed,
            f"{old}/Packages": "",
            f"{old}/Release.key": expired,
        }
    )

    def update():
        return host.run(
            "remote/scripts/packages.sh", tools="export APT_CONFIG=ROOT/apt.conf", then="apt_update"
        )

    assert "apt cannot read its package sources" in update().said
    host.write({"mirror/core:/stable:/v1.37/deb/Release.key": extended})
    outcome = update()
    assert (outcome.succeeded, host.read(key)) == (True, extended), outcome.said
