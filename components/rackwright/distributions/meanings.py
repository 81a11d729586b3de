"""What `rackwright review` says about the steps that several distributions have."""

from rackwright.remote.meaning import Meaning, destroys, runs

BOOTSTRAP = Meaning(
    create="bootstraps the cluster",
    again="restores the cluster from a snapshot, and loses every change made since",
    destructive=["again"],
)
TEARDOWN = destroys("ends the cluster")
LETTING_GO = Meaning(delete="lets go of the cluster, which keeps running", risky=["delete"])
KUBECONFIG = Meaning(again="renews the kubeconfig")

JOIN = runs("joins {}")
"""Its subject is the machine's resource name."""
LEAVE = Meaning(
    replace="drains {}, to join it anew",
    delete="drains and removes {}",
    destructive=["replace", "delete"],
    is_departure=True,
)
"""Its subject is the machine's resource name."""
LABELS = Meaning(again="applies the labels and scheduling of {}")
"""Its subject is the group's name."""
