"""What `status` advises, for any stack and whatever was seen of it."""

from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rackwright_controller.facts import Unknown
from rackwright_controller.status.advice import Replace, Restore, TrustKey, advise
from rackwright_controller.status.model import Backup, ClusterView, Expiry, Node, Observation

NOW = datetime(2027, 1, 1, tzinfo=UTC)
UNKNOWN = Unknown("it timed out")
BACKUPS = {"c": Backup()}
SILENT = Observation("silent")
WELL = Observation(
    "works",
    claim="id",
    membership="member",
    version="1.34.3",
    stopped_services=[],
    failed_units=[],
    full_disks=[],
    expiries=[],
)
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def stack(control=1, workers=2, bastion=False, view=None, seen=None, **common):
    """Nodes m1..., w1... and gate, all well but for `seen`. With `view` False, the API is down."""
    roles = {f"m{n + 1}": "control" for n in range(control)} | {
        f"w{n + 1}": "workers" for n in range(workers)
    }
    seen = seen or {}
    if view is None:
        states = {name: "not-ready" if name in seen else "ready" for name in roles}
        view = ClusterView(states, {"w1": ["default/ledger"]})
    common = {
        "machine_id": "id",
        "cluster": "c",
        "probe": "kubeadm",
        "via": "gate" if bastion else None,
    } | common
    found = {Node("gate", "cloud", "bastion", "bastion"): seen.get("gate", WELL)} if bastion else {}
    for name, role in roles.items():
        each = seen.get(name, WELL)
        if role == "control" and each.login == "works":
            each = replace(each, view=view or UNKNOWN)
        found[Node(name, "cloud", role, role, **common)] = each
    return found


def advice_on(seen, lost=(), backups=BACKUPS):
    return advise(seen, backups, lost, NOW)


def steps(advice, name):
    return " ".join(step for each, step in advice.steps if each == name)


def maybe(strategy):
    return st.one_of(strategy, st.just(UNKNOWN))


observations = st.one_of(
    st.builds(
        Observation,
        st.sampled_from(["silent", "refused"]),
        power=maybe(st.sampled_from(["on", "off", "gone"])),
    ),
    st.just(Observation("other key", offered_key="ssh-ed25519 NEW")),
    st.just(replace(WELL, claim="", membership="none")),
    st.builds(
        replace,
        st.just(WELL),
        claim=maybe(st.sampled_from(["id", "", "another"])),
        membership=maybe(st.sampled_from(["member", "none", "locked"])),
        stopped_services=maybe(st.sampled_from([[], ["kubelet"]])),
    ),
)


@st.composite
def situations(draw):
    """Returns what was seen, and the nodes that the operator gives up."""
    control, workers = draw(st.sampled_from([1, 2, 3, 5])), draw(st.integers(0, 2))
    names = [f"m{n + 1}" for n in range(control)] + [f"w{n + 1}" for n in range(workers)]
    states = {name: draw(st.sampled_from(["ready", "ready,cordoned", "not-ready"])) for name in names}
    volumes = draw(maybe(st.just({name: [f"default/on-{name}"] for name in names})))
    faulty = [name for name in (*names, "gate") if draw(st.booleans())]
    seen = stack(
        control,
        workers,
        bastion=draw(st.booleans()),
        view=draw(st.sampled_from([False, ClusterView(states, volumes)])),
        seen={name: draw(observations) for name in faulty},
        is_existing_host=draw(st.booleans()),
        is_replacement_pending=draw(st.sampled_from([False, False, False, True])),
    )
    return seen, draw(st.sampled_from([[], faulty, faulty[:1], names]))


def is_proven_lost(node, seen):
    if seen.login != "works":
        return seen.power == "gone"
    return node.is_existing_host and seen.claim == "" and seen.membership == "none"


def targets(advice):
    """What the advised edits would delete. A restore counts as one thing."""
    return {"restore" if isinstance(each, Restore) else each.node.name for each in advice.edits}


@seeded
@given(situations())
def test_a_machine_is_replaced_only_on_proof_or_on_the_operators_word(situation):
    seen, lost = situation
    for edit in advice_on(seen, lost).edits:
        if isinstance(edit, Replace):
            assert edit.node.name in lost or is_proven_lost(edit.node, seen[edit.node])
            assert not edit.node.is_replacement_pending


@seeded
@given(situations())
@example((stack(3, view=False, seen={"m1": SILENT, "m2": SILENT}), ["m1"]))
@example((stack(3, view=False, seen={"m1": SILENT, "m2": SILENT}), ["m1", "m2"]))
def test_a_restore_needs_a_backup_and_too_few_nodes_left_for_a_quorum(situation):
    seen, lost = situation
    assert "restore" not in targets(advice_on(seen, lost, backups={}))
    if "restore" in targets(advice_on(seen, lost)):
        control = {node: each for node, each in seen.items() if node.role == "control"}
        left = [
            node for node, each in control.items() if not (node.name in lost or is_proven_lost(node, each))
        ]
        assert 2 * len(left) <= len(control)
        assert all(isinstance(each.view, Unknown) for each in control.values())


@seeded
@given(situations())
def test_no_edit_touches_a_node_with_a_known_gentle_repair_or_at_work(situation):
    seen, lost = situation
    advice = advice_on(seen, lost)
    for finding in advice.findings:
        if finding.node.name in targets(advice):
            assert finding.seen.stopped_services != ["kubelet"]
            assert finding.seen.membership != "locked"
            # A control node is Ready without its API server, and may be given up for that.
            if finding.view and finding.view.is_ready(finding.node.name):
                assert finding.seen.power == "off" or finding.node.role == "control"


@seeded
@given(situations(), st.data())
def test_one_failed_observation_never_adds_a_destructive_edit(situation, data):
    seen, _ = situation
    node = data.draw(st.sampled_from(list(seen)))
    facts = [
        each.name for each in fields(Observation) if each.name not in ("login", "ssh_error", "offered_key")
    ]
    fact = data.draw(st.sampled_from([*facts, "login"]))
    failed = SILENT if fact == "login" else replace(seen[node], **{fact: UNKNOWN})
    before, after = advice_on(seen), advice_on(seen | {node: failed})
    # A cluster that has lost most of its control nodes for certain is restored, whatever the last one shows.
    proven = [each for each in seen if each.role == "control" and is_proven_lost(each, seen[each])]
    is_beyond_repair = 2 * len(proven) >= sum(each.role == "control" for each in seen)
    assert is_beyond_repair or targets(after) <= targets(before) | {each.name for each in proven}


@seeded
@given(situations())
def test_every_edit_says_what_it_loses(situation):
    advice = advice_on(*situation)
    views = {each.node: each.view for each in advice.findings}
    for edit in advice.edits:
        if isinstance(edit, Restore):
            assert "since the latest snapshot" in edit.loses
        elif edit.node.role != "bastion":
            is_listed = views[edit.node] and not isinstance(views[edit.node].local_volumes, Unknown)
            assert (f"default/on-{edit.node.name}" if is_listed else "may hold local volumes") in edit.loses


@seeded
@given(situations())
def test_a_fault_always_comes_with_advice_and_an_unseen_node_is_never_healthy(situation):
    seen, _ = situation
    advice = advice_on(*situation)
    assert advice.is_healthy != bool(advice.steps or advice.edits)
    if advice.is_healthy:
        assert all(each.login == "works" and each.stopped_services == [] for each in seen.values())


def test_a_stack_that_is_well_gets_no_advice():
    advice = advice_on(stack(3, bastion=True))
    assert (advice.is_healthy, advice.notes, advice.steps, advice.edits) == (True, [], [], [])


@pytest.mark.parametrize("power", ["on", UNKNOWN])
def test_an_operator_who_is_locked_out_is_sent_to_allow_from(power):
    advice = advice_on(stack(seen=dict.fromkeys(["m1", "w1", "w2"], Observation("silent", power=power))))
    assert advice.edits == []
    assert [word for word in ("allow_from", "bastion", "login") if word not in steps(advice, "m1")] == []


def test_nodes_behind_a_silent_bastion_cannot_be_given_up():
    names = ["gate", "m1", "w1", "w2"]
    advice = advice_on(stack(bastion=True, seen=dict.fromkeys(names, SILENT)), lost=names)
    assert targets(advice) == {"gate"}
    assert "SSH goes through gate" in steps(advice, "m1")


def test_a_stopped_service_is_named_even_if_the_node_is_given_up():
    advice = advice_on(stack(seen={"w1": replace(WELL, stopped_services=["containerd"])}), lost=["w1"])
    assert "sudo systemctl start containerd" in steps(advice, "w1")
    assert advice.edits == []
    assert advice.notes == ["w1 does not count as lost, for what was seen of it."]


def test_a_server_that_is_off_is_started_and_one_that_is_gone_is_refreshed():
    seen = stack(seen={"w1": Observation("silent", power="gone"), "w2": Observation("silent", power="off")})
    advice = advice_on(seen)
    assert "pulumi refresh" in steps(advice, "w1")
    assert "default/ledger" in steps(advice, "w1")
    assert "Start it in the cloud" in steps(advice, "w2")
    assert advice.edits == []


def test_a_worker_that_is_given_up_is_replaced():
    (edit,) = advice_on(stack(seen={"w1": SILENT}, has_data_volumes=True), lost=["w1"]).edits
    assert (type(edit), edit.node.name) == (Replace, "w1")
    assert [word for word in ("root disk", "default/ledger", "data volumes") if word not in edit.loses] == []


@pytest.mark.parametrize("lost", [[], ["w1"]])
def test_an_edit_that_is_made_already_is_not_advised_again(lost):
    advice = advice_on(stack(seen={"w1": Observation("other key")}, is_replacement_pending=True), lost)
    assert advice.edits == []
    assert "run pulumi up without --target" in steps(advice, "w1")


def test_a_restore_that_is_asked_for_already_is_not_advised_again():
    seen = stack(seen={"m1": SILENT}, is_replacement_pending=True)
    advice = advice_on(seen, ["m1"], {"c": Backup(asked_restore="latest")})
    assert advice.edits == []
    assert "asks for a restore already" in steps(advice, "control")


def test_a_restore_forces_only_the_nodes_that_the_cloud_does_not_vouch_for():
    seen = stack(3, view=False, seen={"m1": SILENT, "m2": Observation("silent", power="off")})
    (edit,) = advice_on(seen, lost=["m1", "m2"]).edits
    assert [node.name for node in edit.unreachable] == ["m1"]


def test_a_reinstalled_host_gets_its_new_key():
    seen = stack(seen={"w1": Observation("other key", offered_key="ssh-ed25519 NEW")}, is_existing_host=True)
    (edit,) = advice_on(seen).edits
    assert (type(edit), edit.key) == (TrustKey, "ssh-ed25519 NEW")


@pytest.mark.parametrize(("days", "is_healthy", "notes"), [(-1, False, 1), (13, True, 1), (15, True, 0)])
def test_a_certificate_is_noted_before_it_ends_and_is_a_fault_after(days, is_healthy, notes):
    ending = replace(WELL, expiries=[Expiry(NOW + timedelta(days), "/etc/kubernetes/pki/ca.crt")])
    advice = advice_on(stack(workers=0, view=ClusterView({"m1": "ready"}), seen={"m1": ending}))
    assert (advice.is_healthy, len(advice.notes)) == (is_healthy, notes)
