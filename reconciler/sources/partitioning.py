"""Spreads a feed's records over stacks of bounded size, and converges one of those stacks."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from upkeep.components.core.app import App
from upkeep.components.core.child import OWNER_UID, Child, conflict, with_live_fields
from upkeep.components.core.source import Feed, Records
from upkeep.kube.client import Client
from upkeep.kube.documents import dig
from upkeep.kube.errors import ApiError
from upkeep.kube.types import Api, Json, Ref
from upkeep.reconciler.decisions.custom_resource import Subject
from upkeep.reconciler.decisions.errors import ConvergeError
from upkeep.reconciler.decisions.last_applied import Stamp
from upkeep.reconciler.decisions.ownership import enrol, may_write
from upkeep.reconciler.decisions.planning import Wanted, make_plan
from upkeep.reconciler.decisions.status import timestamp
from upkeep.reconciler.engine.runner import Runner
from upkeep.reconciler.sources.adopting import is_inherited, released

STACK = "upkeep.dev/stack"
"""Label: the stack that a record is in. It never changes, so no record moves between stacks."""
STACK_SIZE = 200
"""Weighs the fixed cost of a run against that of the unchanged records in it."""

_FEW = 8


@dataclass(frozen=True)
class Batch:
    wanted: Wanted
    size: int
    """The records to be written or removed."""
    is_new: bool
    """Whether the stack has no record yet."""


def type_of(subject: Subject, stack: str) -> Api:
    return next(api for api in subject.kind.record_apis if stack.rpartition("-")[0] == api.plural)


def survey(
    subject: Subject,
    app: App[Any],
    feed: Feed,
    records: Records,
    live: Mapping[Ref, Json],
    stamps: Mapping[str, Stamp | None],
) -> list[Batch]:
    """The stacks that need a run, or a status written. Pure."""
    placed = {ref: stack for ref, record in live.items() if (stack := _stack_of(ref, record))}
    members: defaultdict[str, dict[Ref, Json]] = defaultdict(dict)
    for ref, stack in placed.items():
        members[stack][ref] = live[ref]
    sizes, children = Counter(placed.values()), defaultdict(list)
    for child in records.children:
        if (stack := placed.get(child.ref)) is None:
            names = (f"{child.api.plural}-{number}" for number in itertools.count())
            stack = next(name for name in names if sizes[name] < STACK_SIZE)
            sizes[stack] += 1
        children[stack].append(enrol(subject.kind.stamp(child, app).marked(labels={STACK: stack}), subject))

    batches = []
    for stack in sorted(children.keys() | members.keys()):
        # In a fixed order, so that an index that is merely shuffled changes no stamp.
        ordered = sorted(children[stack], key=lambda child: child.ref.name)
        wanted = Wanted(subject, app, ordered, records.kept, stack)
        plan = make_plan(wanted, members[stack], stamps.get(stack))
        stateless = {ref for ref, record in members[stack].items() if feed.record_status(ref.api, record, False, "")}
        if plan.has_work or stateless:
            batches.append(Batch(wanted, len({*plan.writes, *plan.surplus, *stateless}), not members[stack]))
    return batches


def converge_batch(runner: Runner, feed: Feed, batch: Batch) -> dict[Ref, str]:
    """Returns the records that cannot be written, with the cause. One such does not stop the rest."""
    client, wanted = runner.client, batch.wanted
    api = type_of(wanted.subject, wanted.stack)
    state = runner.states.load(wanted.subject, wanted.stack)
    owned, refused = _read(client, feed, api, batch)
    children = [with_live_fields(child, owned.get(child.ref)) for child in wanted.children if child.ref not in refused]
    plan = make_plan(wanted := replace(wanted, children=children), owned, state.stamp)
    if plan.has_work:
        # The provider cannot ignore a key with a dot in it. The live values are in place already.
        declared = [replace(child, live_fields=()) for child in children if child.ref not in plan.departing]
        try:
            runner.up(replace(wanted, children=declared), plan, state, owned)
        except ConvergeError:
            # Dry-running every record first would double the cost of a sync.
            if culprits := _refusals(client, [child for child in children if child.ref in plan.writes]):
                return refused | culprits
            raise
        runner.sweep(plan.surplus)

    # The provider cannot write a status.
    now = timestamp()
    statuses = {
        ref: status
        for ref in (owned.keys() | plan.writes.keys()) - plan.surplus.keys()
        if (status := feed.record_status(api, owned.get(ref, {}), ref in plan.writes, now))
    }
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(client.patch_status, statuses, statuses.values()))
    return refused


def _stack_of(ref: Ref, record: Json) -> str | None:
    stack: str = dig(record, "metadata", "labels", STACK, default="")
    plural, _, number = stack.rpartition("-")
    return stack if plural == ref.api.plural and number.isdecimal() else None


def _list(client: Client, api: Api, wanted: Wanted) -> dict[Ref, Json]:
    listed = client.select(api, selector=f"{OWNER_UID}={wanted.subject.uid},{STACK}={wanted.stack}")
    return {Ref.to(api, record): record for record in listed if may_write(wanted.subject, record)}


def _read(client: Client, feed: Feed, api: Api, batch: Batch) -> tuple[dict[Ref, Json], dict[Ref, str]]:
    """The stack's own records, and the wanted names that are someone else's. Each list scans the whole catalog."""
    wanted, refused = batch.wanted, {}
    owned = {} if batch.is_new else _list(client, api, wanted)
    unseen = {child.ref for child in wanted.children} - owned.keys()
    if len(unseen) > _FEW:
        unseen &= {Ref.to(api, item) for page in client.pages(api, metadata_only=True) for item in page["items"]}
    for ref in unseen:
        if (record := client.get(ref)) is None:
            continue
        if may_write(wanted.subject, record) or is_inherited(feed, wanted.subject, record):
            owned[ref] = released(client, feed, api, record)
        else:
            refused[ref] = conflict(ref, record, str(wanted.subject.ref))
    return owned, refused


def _refusals(client: Client, children: list[Child]) -> dict[Ref, str]:
    refused = {}
    for child in children:
        try:
            client.rehearse(child.api, child.manifest)
        except ApiError as error:
            # Anything else, such as missing rights, is no fault of this record's.
            if error.code not in (400, 413, 422) and "denied" not in str(error):
                raise
            refused[child.ref] = f"{child.ref}: {error}"
    return refused
