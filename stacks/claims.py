"""Follows a folder's claims from run to run: says which are kept, and deletes those that `allowDelete` names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import pulumi
import pulumi_kubernetes as k8s

from upkeep.components.core.child import OWNER
from upkeep.components.program.admission import Candidate
from upkeep.components.program.cluster import Cluster
from upkeep.components.program.marker import delete_claim, markers
from upkeep.components.program.ownership import is_ours
from upkeep.components.program.state import last_outputs
from upkeep.components.program.volume_messages import DELETING, kept_claim
from upkeep.components.registry import KINDS
from upkeep.kube.client import Client
from upkeep.kube.documents import dig
from upkeep.kube.errors import ApiError
from upkeep.kube.types import CLAIM, Json, Ref

_SETTING = "allowDelete"


@dataclass
class _Run:
    """What the folders of one program share, since an app may move from one to another."""

    folders: int = 0
    recorded: set[str] = field(default_factory=set)


_runs: WeakKeyDictionary[pulumi.Resource, _Run] = WeakKeyDictionary()


class Claims:
    """The claims that a folder has or had, by NAMESPACE/NAME, each with its app and whether it is retained."""

    def __init__(self, cluster: Cluster, candidates: Sequence[Candidate], exported: Json) -> None:
        """Reads the record of earlier runs, and adds this run's claims to it. `exported` are the last stack outputs."""
        root = pulumi.runtime.get_root_resource()
        assert root
        self._cluster, self._run = cluster, _runs.setdefault(root, _Run())
        self._run.folders += 1
        self._is_first = self._run.folders == 1
        self._record = record = pulumi.ComponentResource("upkeep:stack:Folder", str(self._run.folders))
        declared: dict[str, Json] = {
            _name(ref): {"app": candidate.app.title, "retained": child.retained}
            for candidate in candidates
            for ref, child in zip(candidate.refs, candidate.children, strict=True)
            if ref.api == CLAIM
        }
        last, reads = last_outputs(record).get("claims"), []
        if last is None:
            earlier = list(_earlier_releases_claims(cluster, candidates, exported))
            reads = [_relinquish(app, ref) for app, ref in earlier]
            # Nothing tells whether they were retained.
            last = {_name(ref): {"app": app.title, "retained": True} for app, ref in earlier}

        self._new_apps = sorted({claim["app"] for name, claim in declared.items() if name not in last})
        self._left: dict[str, Json] = {name: claim for name, claim in last.items() if name not in declared}
        self._live = {name: self._read(name) for name in self._left}
        if cluster.client:
            self._left = {name: claim for name, claim in self._left.items() if self._live[name]}
        self._run.recorded |= self._left.keys()
        # A retained claim is reported once. Nothing will delete it, so it needs no record.
        claims = {name: claim for name, claim in self._left.items() if not claim["retained"]} | declared
        self._claims = pulumi.Output.all(*reads).apply(lambda _: claims)

    def save(self, declared: Iterable[pulumi.CustomResource]) -> None:
        """Records the claims once Pulumi has them as retained. Until then, the next run must check them anew."""
        claims = pulumi.Output.all(self._claims, *(claim.id for claim in declared)).apply(lambda known: known[0])
        self._record.register_outputs({"version": 1, "claims": claims})

    def conclude(self) -> None:
        """Reports each claim whose app has left, and deletes those that may go. Call it once the apps are ready."""
        # This reads a list, and names separated by spaces or commas.
        allowed = set(re.findall(r'[^\s,"\[\]]+', pulumi.Config().get(_SETTING) or ""))
        in_use = set(map(_name, self._cluster.declared_claims))
        for name, claim in self._left.items():
            if name in in_use:
                continue
            if name in allowed and not claim["retained"]:
                self._delete(name, claim["app"])
            else:
                self._report_kept(name, claim, named=name in allowed)
        for name in sorted(allowed - (self._run.recorded - in_use)) if self._is_first else ():
            pulumi.log.warn(
                f"`{_SETTING}` names {name}, which is no NAMESPACE/CLAIM of an app that has left the folder; "
                "remove it, or it may allow a later slip"
            )

    def _read(self, name: str) -> Json | None:
        """Returns the claim, unless it is gone or has been handed over."""
        live = self._cluster.client.get(Ref(CLAIM, *name.split("/"))) if self._cluster.client else None
        return live if live and is_ours(live, self._cluster) else None

    def _delete(self, name: str, app: str) -> None:
        pulumi.log.warn(DELETING.format(claim=name, app=app))
        if self._cluster.client and not pulumi.runtime.is_dry_run() and (live := self._read(name)):
            delete_claim(self._cluster.client, live)

    def _report_kept(self, name: str, claim: Json, *, named: bool) -> None:
        message = kept_claim(name, claim["app"], self._new_apps)
        if claim["retained"]:
            pulumi.log.warn(f"{message}. To delete it, use kubectl")
        else:
            # Without its marker, it was kept by an earlier run.
            is_news = named or markers(self._live[name] or {})
            log = pulumi.log.warn if is_news else pulumi.log.info
            log(f"{message}. To delete it, run `pulumi config set {_SETTING} {name}` and `pulumi up`")


def _name(claim: Ref) -> str:
    return f"{claim.namespace}/{claim.name}"


def _earlier_releases_claims(
    cluster: Cluster, candidates: Sequence[Candidate], outputs: Json
) -> Iterator[tuple[Ref, Ref]]:
    """Yields each undeclared claim, after its app, that a state from before markers would let Pulumi delete."""
    # The outputs name the stack's apps, unless its last run failed early.
    titles = {title for title in outputs if title.partition("/")[0] in KINDS}
    if not (cluster.client and (titles or any(candidate.in_state for candidate in candidates))):
        return
    declared = {
        (candidate.app, ref.name): ref for candidate in candidates for ref in candidate.refs if ref.api == CLAIM
    }
    namespaces = {ref.namespace for candidate in candidates for ref in candidate.refs}
    for live in _listed_claims(cluster.client, namespaces | {title.split("/")[1] for title in titles}):
        ref, (kind, _, name) = (
            Ref.to(CLAIM, live),
            dig(live, "metadata", "annotations", OWNER, default="").partition("/"),
        )
        if kind not in KINDS or not is_ours(live, cluster):
            continue
        app = Ref(KINDS[kind].api, ref.namespace if KINDS[kind].api.namespaced else "", name)
        if (titles and app.title not in titles) or declared.get((app, ref.name)) == ref:
            continue
        if (app, ref.name) in declared:
            raise pulumi.RunError(
                f"{app.title} has moved, and the state of an earlier upkeep would let Pulumi delete its claim "
                f"{_name(ref)}; run `pulumi up` once with the app in {ref.namespace}, and move it afterwards"
            )
        yield app, ref


def _listed_claims(client: Client, namespaces: set[str]) -> list[Json]:
    """Lists upkeep's claims in the whole cluster or, without that permission, in these namespaces."""
    claims: dict[Ref, Json] = {}
    for namespace in ("", *sorted(namespaces)):
        try:
            listed = client.select(CLAIM, namespace, "app.kubernetes.io/managed-by=upkeep")
        except ApiError as error:
            if error.code != 403:
                raise
            continue
        claims |= {Ref.to(CLAIM, live): live for live in listed}
    return list(claims.values())


def _relinquish(app: Ref, claim: Ref) -> pulumi.Output[str]:
    """Reads the claim under the URN that it had, which makes Pulumi give it up instead of deleting it."""
    logical_name = "/".join(filter(None, (app.namespace, app.name, "" if claim.name == app.name else claim.name)))
    parent = pulumi.ComponentResource(f"upkeep:index:{app.api.kind}", f"kept/{_name(claim)}")
    return k8s.core.v1.PersistentVolumeClaim.get(logical_name, _name(claim), pulumi.ResourceOptions(parent=parent)).id
