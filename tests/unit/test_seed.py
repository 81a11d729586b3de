"""Keyed digests."""

import pulumi

from rackwright.state.history import plain_digest
from rackwright.state.root_secret import RootSecret
from tests.unit.mocks import declare


def digests(value, earlier=None):
    def program():
        seed = RootSecret("seed", pulumi.runtime.get_root_resource())
        pulumi.Stash("user", input=seed.digest(pulumi.Output.secret(value)))
        return [seed.digest(pulumi.Output.secret(value)), seed.rekey(plain_digest(value))]

    return declare(program, earlier)


def test_a_keyed_digest_is_no_secret_and_waits_for_its_key():
    graph = digests("hunter2")
    assert not graph.result_is_secret
    assert graph.waits_for("user") == {"seed"}


def test_an_unkeyed_digest_can_be_converted():
    keyed, converted = digests("hunter2").result
    assert keyed == converted
    assert plain_digest("hunter2") not in keyed


def test_it_changes_with_the_value_and_with_the_key():
    first = digests("hunter2")
    assert digests("hunter2", first).result == first.result
    assert digests("hunter3", first).result != first.result
    first.outputs["pulumi:index:Stash", "seed"]["input"] = "another seed"
    assert digests("hunter2", first).result != first.result
