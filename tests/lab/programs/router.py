"""The services of the root program, with no cluster and no fleet."""

from stacks import config
from stacks.environment import checked
from stacks.services import Services, WithServices

Services(checked(WithServices, config.read())).finish()
