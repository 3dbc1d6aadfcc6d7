import pytest

from upkeep.kube.errors import ApiError, is_invalid, is_too_large

FIELD = {"reason": "FieldValueInvalid", "field": "spec.ports[0].nodePort", "message": "Invalid value: 1"}
WEBHOOK = 'admission webhook "a.example.com" denied the request: Service "web" is invalid: no'


@pytest.mark.parametrize(
    ("code", "message", "causes", "invalid", "too_large"),
    [
        (422, 'Service "web" is invalid: spec', [FIELD], True, False),
        (422, 'Service "web" is invalid: spec', [FIELD | {"message": "port is already allocated"}], False, False),
        (422, 'services "web" is forbidden: it is invalid: no', [{"message": "it is invalid: no"}], False, False),
        (422, WEBHOOK, [FIELD], False, False),
        (413, WEBHOOK, [], False, False),
        (500, "failed to create typed patch object", [], True, False),
        (413, "Request entity too large: limit is 3145728", [], False, True),
        (500, "etcdserver: request is too large", [], False, True),
    ],
)
def test_only_the_servers_own_refusals_are_permanent(code, message, causes, invalid, too_large):
    error = ApiError(code, message, {"causes": causes})

    assert (is_invalid(error), is_too_large(error)) == (invalid, too_large)
