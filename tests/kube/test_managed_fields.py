import cProfile
import json

from hypothesis import given
from hypothesis import strategies as st

from upkeep.kube.managed_fields import lost_fields, spell, with_fields_taken

NAMES = st.sampled_from(["a", "b", "c.d/e"])
TREES = st.recursive(
    st.integers(min_value=1),
    lambda below: (
        st.dictionaries(NAMES, below, min_size=1)
        | st.dictionaries(NAMES, below, min_size=1).map(
            lambda items: [{"name": name, "value": value} for name, value in items.items()]
        )
    ),
    max_leaves=12,
)


def field_set(value):
    if isinstance(value, dict):
        return {f"f:{key}": field_set(item) for key, item in value.items()}
    if isinstance(value, list):
        return {f"k:{json.dumps({'name': item['name']})}": {".": {}, **field_set(item)} for item in value}
    return {}


def paths(fields, prefix=()):
    for step, below in fields.items():
        if step != ".":
            yield (*prefix, step)
            yield from paths(below, (*prefix, step))


def live(ours, theirs=None):
    entries = [
        {"manager": "upkeep", "operation": "Apply", "fieldsV1": ours},
        {"manager": "someone", "operation": "Update", "fieldsV1": theirs or {}},
    ]
    return {"metadata": {"managedFields": entries}}


@given(TREES, TREES)
def test_nothing_is_lost_whatever_others_own(ours, theirs):
    assert lost_fields({"spec": ours}, live(field_set({"spec": ours}), field_set({"spec": theirs}))) == []


@given(TREES, st.data())
def test_any_field_taken_from_us_is_found(tree, data):
    desired = {"spec": tree, "other": 1}
    owned = field_set(desired)
    path = data.draw(st.sampled_from(list(paths(owned))))
    # As the API server does, drop the parents that this leaves empty.
    for size in range(len(path), 0, -1):
        parent = owned
        for step in path[: size - 1]:
            parent = parent[step]
        del parent[path[size - 1]]
        if parent:
            break

    assert lost_fields(desired, live(owned)) == [path[:size]]


def test_a_zero_that_the_server_drops_is_lost_only_once_someone_sets_it():
    desired, ours = {"spec": {"delay": 0, "period": 1}}, live(field_set({"spec": {"period": 1}}))

    assert lost_fields(desired, ours | {"spec": {"period": 1}}) == []
    assert lost_fields(desired, ours | {"spec": {"period": 1, "delay": 5}}) == [("f:spec", "f:delay")]


def test_an_object_that_we_never_applied_has_lost_everything():
    assert list(map(spell, lost_fields({"spec": 1}, {"metadata": {}}))) == ["all fields"]


def test_taking_ownership_moves_only_the_named_branch():
    theirs = field_set({"spec": {"ports": [{"name": "x"}]}, "metadata": {"labels": {"a": 1}}})

    ours, left = with_fields_taken(live(field_set({"spec": {"type": 1}}), theirs), [("f:spec", "f:ports")])

    assert ours["fieldsV1"] == field_set({"spec": {"type": 1, "ports": [{"name": "x"}]}})
    assert left["fieldsV1"] == field_set({"metadata": {"labels": {"a": 1}}})


def test_a_port_without_a_protocol_is_the_tcp_one():
    tcp, udp = (f'k:{{"port":53,"protocol":"{protocol}"}}' for protocol in ("TCP", "UDP"))
    ports = {tcp: {".": {}, "f:port": {}}, udp: {".": {}, "f:port": {}, "f:protocol": {}}}
    desired = {"ports": [{"port": 53}, {"port": 53, "protocol": "UDP"}]}

    assert lost_fields(desired, live({"f:ports": ports})) == []
    assert list(map(spell, lost_fields(desired, live({"f:ports": {udp: ports[udp]}})))) == ["ports[53]"]


def test_the_work_grows_linearly_with_a_list():
    def calls(size):
        desired = {"env": [{"name": f"V{number}", "value": "x"} for number in range(size)]}
        found = live(field_set(desired)) | desired
        with cProfile.Profile() as profile:
            assert lost_fields(desired, found) == []
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(2000) < 2.1 * calls(1000)
