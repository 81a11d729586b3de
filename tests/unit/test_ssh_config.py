"""`rackwright ssh-config`."""

import subprocess

from rackwright.cli.ssh_config import save
from tests.unit.configs import OPENSTACK
from tests.unit.mocks import built


def test_the_saved_files_work_from_any_folder(tmp_path):
    folder = tmp_path / "my stack"
    config = save(built(OPENSTACK).result, folder)
    settings = subprocess.check_output(
        ["ssh", "-G", "-F", config, "general-1"], cwd="/", text=True
    ).splitlines()
    assert {f"identityfile {folder}/ssh_key", f"userknownhostsfile {folder}/known_hosts"} <= set(settings)
    assert (folder / "ssh_key").stat().st_mode & 0o777 == 0o600
