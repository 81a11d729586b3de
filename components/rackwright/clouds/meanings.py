"""What `rackwright review` says about a virtual machine. The subject is the machine's resource name."""

from rackwright.remote.meaning import Meaning, destroys

CREATE_MACHINE = Meaning(
    create="creates {}", replace="wipes the disk of {}", destructive=["replace"], is_machine=True
)
DELETE_MACHINE = destroys("deletes the machine and the disk of {}", is_machine=True)
