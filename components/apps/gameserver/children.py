"""Renders a ServerManager's children."""

from upkeep.components import k8s
from upkeep.components.apps.gameserver import browser, volume
from upkeep.components.apps.gameserver.volume import Game
from upkeep.components.core.app import Desired
from upkeep.components.core.child import Child
from upkeep.components.workloads.pod_template import templated_child
from upkeep.kube.documents import compact, dig
from upkeep.kube.types import POD, SERVICE, Json


def render(app: Game) -> Desired:
    made = [volume.claim(app)]
    if app.spec.server.ports:
        made.append(_service(app))
    # Rendered even while the server is off, so that a mistake in the template shows at once.
    pod = _pod(app)
    if app.spec.server.is_on:
        made.append(pod)
    if app.spec.browser.is_on:
        made += browser.children(app, pod.manifest["spec"])
    return Desired(made)


def node_ports(service: Json | None) -> dict[tuple[int, str], int]:
    """Returns the allocated node ports, by port number and protocol."""
    ports = dig(service, "spec", "ports", default=[])
    return {(port["port"], port["protocol"]): port["nodePort"] for port in ports if "nodePort" in port}


def port_name(number: int, protocol: str) -> str:
    return f"{protocol.lower()}-{number}"


def _labels(app: Game) -> dict[str, str]:
    return {"server": app.name}


def _pod(app: Game) -> Child:
    """Returns the game's Pod. It depends on nothing live, because any change to it restarts the game."""
    server = app.spec.server
    container = k8s.container(
        "server",
        server.image,
        image_pull_policy=server.image_pull_policy,
        command=server.command,
        args=server.args,
        working_dir=server.directory,
        env=server.env,
        ports=[{"containerPort": number, "protocol": protocol} for number, protocol in server.listeners],
        resources=server.resources,
        mounts={str(server.directory): volume.pod_volume(app)},
        stdin=True,
        tty=True,
    )
    spec = k8s.pod_spec(
        container,
        affinity=volume.affinity(app),
        # A Service named `server` would set SERVER_PORT to a URL, and game images read such variables.
        enable_service_links=False,
        security_context=volume.identity(app),
        termination_grace_period_seconds=server.termination_grace_period_seconds,
    )
    manifest = app.manifest(POD, labels=_labels(app) | volume.sharer_labels(app), spec=spec)
    return templated_child(app.spec, Child(POD, manifest, awaited=True))


def _service(app: Game) -> Child:
    given = node_ports(app.live.child(SERVICE, app.name) if app.live else None)
    ports = [
        compact(name=port_name(number, protocol), port=number, protocol=protocol, targetPort=number, nodePort=pin)
        for (number, protocol), pin in _pins(app, given).items()
    ]
    spec = {"type": "NodePort", "selector": _labels(app), "ports": ports}
    return Child(SERVICE, app.manifest(SERVICE, labels=_labels(app), spec=spec))


def _pins(app: Game, given: dict[tuple[int, str], int]) -> dict[tuple[int, str], int | None]:
    """Returns the ports to list now, each with the node port to request, if any.

    The API server gives one number's protocols the same node port only when it creates a Service. Later they
    must request it each time. So a new number starts with one protocol, and the next reconcile adds the rest.
    """
    listeners = app.spec.server.listeners
    by_number = {number: node_port for (number, _), node_port in given.items()}
    pins: dict[tuple[int, str], int | None] = {}
    for listener in listeners:
        number = listener[0]
        twins = [other for other in listeners if other[0] == number]
        if number in by_number and (len(twins) > 1 or listener not in given):
            pins[listener] = given.get(listener, by_number[number])
        elif not given or listener == twins[0]:
            pins[listener] = None
    return pins
