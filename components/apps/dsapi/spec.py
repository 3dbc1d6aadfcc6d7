"""The DSApi API. Its own fields are in snake_case, as the original's are."""

from typing import Annotated

from pydantic import Field

from upkeep.components.schema.container import EnvVar, PasswordSecret, Resources, exactly_one_of
from upkeep.components.schema.fields import Annotations, Format, Image, OptionalName
from upkeep.components.schema.inputs import Input
from upkeep.components.schema.model import SnakeModel
from upkeep.components.schema.placement import Affinity, Toleration
from upkeep.components.schema.workload import WorkloadSpec

Tag = Annotated[str, Format(r"\w[\w.-]*(@sha256:[0-9a-f]+)?", 'an image tag in quotes, such as "3.2.2"', 256)]


class Datasource(SnakeModel):
    drive_name: str
    """The JDBC driver's class. The spelling is the original's."""
    url: Input[str]
    """The JDBC URL. It also decides the Spring profile."""
    username: Input[str]
    """The database user."""
    password: Input[str] | None = None
    """The password. Pods get it through a Secret."""
    password_secret: PasswordSecret | None = None
    """Your own Secret, instead of `password`."""

    rules = (exactly_one_of(password="password", password_secret="password_secret"),)


class DeploymentPolicy(SnakeModel):
    labels: Annotations = {}
    """Labels for the Deployment, not its pods."""
    annotations: Annotations = {}
    """Annotations for the Deployment, not its pods."""
    envs: list[EnvVar] = []
    """More variables. They override the built-in ones."""
    resources: Resources | None = None
    """Requests and limits. The image's heap is 1 GiB unless `JAVA_OPTS` says otherwise."""
    affinity: Affinity | None = None
    """Node and pod affinity."""
    tolerations: list[Toleration] = []
    """Taints that the pods tolerate."""


class SchemaJob(SnakeModel):
    repository: Input[Image] | None = None
    """The tools image, without its tag. If absent, the API's with `-tools` for `-api`."""


class DSApiSpec(WorkloadSpec, SnakeModel):
    """The API server of Apache DolphinScheduler."""

    datasource: Datasource
    """The metadata database."""
    version: Input[Tag] = "3.0.0-alpha"
    """The image's tag."""
    repository: Input[Image] = "apache/dolphinscheduler-api"
    """The image, without its tag."""
    replicas: int = Field(3, ge=1, le=7)
    """The number of pods."""
    zookeeper_connect: Input[str] | None = None
    """ZooKeeper's address."""
    node_port: int = Field(0, le=65535)
    """Above 0, a NodePort Service on that port. Otherwise a LoadBalancer."""
    paused: bool = False
    """Stops the daemon from changing anything. The pods keep running."""
    log_pvc_name: OptionalName | None = None
    """An existing claim for logs. Each pod writes to a folder of its own name."""
    service_account: OptionalName | None = None
    """The pods' ServiceAccount, if not `ds-service-account`. It is made unless it exists."""
    deployment: DeploymentPolicy | None = None
    """Options for the Deployment."""
    schema_job: SchemaJob | None = None
    """If present, even as `{}`, a Job sets up or upgrades the database before each new version rolls out."""
