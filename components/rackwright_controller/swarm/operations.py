"""The operations on a swarm, by the names that stored requests have for them."""

from rackwright_controller.step import Operation
from rackwright_controller.swarm.bootstrap import Bootstrap
from rackwright_controller.swarm.containers import RemoveContainer, RemoveHostsFile, RunContainer
from rackwright_controller.swarm.join import Join
from rackwright_controller.swarm.labels import RollCall
from rackwright_controller.swarm.leases import EndLease, Lease
from rackwright_controller.swarm.leave import CheckBeforeDeleting, Leave, Teardown
from rackwright_controller.swarm.networks import EnsureNetwork, RemoveNetwork
from rackwright_controller.swarm.restart import Restart
from rackwright_controller.swarm.stacks import Deploy, RemoveStack

OPERATIONS: dict[str, type[Operation]] = {
    "bootstrap": Bootstrap,
    "join": Join,
    "roll-call": RollCall,
    "restart": Restart,
    "preflight": CheckBeforeDeleting,
    "leave": Leave,
    "teardown": Teardown,
    "ensure-network": EnsureNetwork,
    "remove-network": RemoveNetwork,
    "lease": Lease,
    "end-lease": EndLease,
    "run-container": RunContainer,
    "remove-container": RemoveContainer,
    "remove-hosts-file": RemoveHostsFile,
    "deploy": Deploy,
    "remove-stack": RemoveStack,
}
