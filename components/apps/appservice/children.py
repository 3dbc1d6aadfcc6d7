"""Renders an AppService's children."""

from upkeep.components.apps.appservice import before_rollout
from upkeep.components.apps.appservice.jobs import cron_job
from upkeep.components.apps.appservice.pods import WebApp, selector, serving_template
from upkeep.components.apps.appservice.routes import route, service
from upkeep.components.apps.appservice.spec.scaling import Autoscaling
from upkeep.components.apps.appservice.volumes import claims, config_maps
from upkeep.components.core.app import Desired
from upkeep.components.core.child import Child
from upkeep.components.schema.model import wire
from upkeep.components.workloads.autoscaling import utilization_metrics
from upkeep.kube.documents import compact, dig
from upkeep.kube.types import AUTOSCALER, DEPLOYMENT, DISRUPTION_BUDGET


def render(app: WebApp) -> Desired:
    spec = app.spec
    made = [service(app)] if spec.ports else []
    made.append(deployment := _deployment(app))
    if spec.hostname:
        made.append(route(app))
    if spec.autoscaling:
        made.append(_autoscaler(app, spec.autoscaling))
    if spec.disruption_budget:
        made.append(_disruption_budget(app))
    made += [cron_job(app, job) for job in spec.cron_jobs]
    if spec.before_rollout:
        made = before_rollout.with_job(app, spec.before_rollout, deployment, made)
    return Desired([*claims(app), *config_maps(app), *made])


def _deployment(app: WebApp) -> Child:
    scaling, storage = app.spec.autoscaling, app.spec.storage
    current = app.live.child(DEPLOYMENT, app.name) if app.live else None
    # An autoscaler never scales a Deployment up from zero, so upkeep does.
    at_zero = dig(current, "spec", "replicas") == 0
    is_on_one_node = storage and storage.access_mode != "ReadWriteMany"
    spec = compact(
        replicas=scaling.min_replicas if scaling else app.spec.size,
        selector={"matchLabels": selector(app)},
        strategy=wire(app.spec.strategy) or ({"type": "Recreate"} if is_on_one_node else None),
        minReadySeconds=app.spec.min_ready_seconds,
        template=serving_template(app),
    )
    return Child(
        DEPLOYMENT,
        app.manifest(DEPLOYMENT, labels=selector(app), spec=spec),
        live_fields=("spec.replicas",) if scaling and not at_zero else (),
        awaited=True,
    )


def _autoscaler(app: WebApp, scaling: Autoscaling) -> Child:
    targets = scaling.target_cpu_utilization_percentage, scaling.target_memory_utilization_percentage
    spec = {
        "scaleTargetRef": {"apiVersion": DEPLOYMENT.api_version, "kind": DEPLOYMENT.kind, "name": app.name},
        "minReplicas": scaling.min_replicas,
        "maxReplicas": scaling.max_replicas,
        "metrics": utilization_metrics(*targets),
    }
    return Child(AUTOSCALER, app.manifest(AUTOSCALER, labels=selector(app), spec=spec))


def _disruption_budget(app: WebApp) -> Child:
    spec = {"selector": {"matchLabels": selector(app)}, **wire(app.spec.disruption_budget)}
    return Child(DISRUPTION_BUDGET, app.manifest(DISRUPTION_BUDGET, labels=selector(app), spec=spec))
