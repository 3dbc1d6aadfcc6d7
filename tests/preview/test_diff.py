import pytest

from upkeep.cli.output.changes import print_changes, values
from upkeep.preview.diff import Action, Change, FieldChange, by_app, changed_fields

UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"


def secret(text):
    return {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": text}


def env(**variables):
    return {"env": [{"name": name, "value": value} for name, value in variables.items()]}


def marked(**annotations):
    return {"metadata": {"annotations": annotations}}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (env(A="1"), env(A="1"), []),
        (
            {"spec": {"replicas": 1}},
            {"spec": {"paused": False}},
            [("spec.paused", None, False), ("spec.replicas", 1, None)],
        ),
        (env(B="1"), env(A="0", B="2"), [("env[B].value", "1", "2"), ("env[A]", None, {"name": "A", "value": "0"})]),
        (env(A="1", B="2"), env(B="2", A="1"), [("env[*].name", ["A", "B"], ["B", "A"])]),
        ({"ports": [{"port": 80}]}, {"ports": [{"port": 81}]}, [("ports[0].port", 80, 81)]),
        ({"args": ["a"]}, {"args": ["a", "b"]}, [("args", ["a"], ["a", "b"])]),
        ({}, {"emptyDir": {}}, [("emptyDir", None, {})]),
        ({}, marked(**{"a.io/b": "c"}), [('metadata.annotations["a.io/b"]', None, "c")]),
        ({}, marked(**{"upkeep.dev/rendering": "1", "pulumi.com/skipAwait": "true"}), []),
        (env(A="1"), env(A=UNKNOWN), [("env[A].value", "1", "[unknown]")]),
        (env(A=secret("x")), env(A=secret("x")), []),
        (env(A=secret("x")), env(A=secret("y")), [("env[A].value", "[secret]", "[secret]")]),
        (env(A="hunter2"), env(A=secret("hunter2")), [("env[A].value", "[secret]", "[secret]")]),
        (env(), env(A=secret("x")), [("env[A]", None, {"name": "A", "value": "[secret]"})]),
        (
            {"kind": "Secret", "data": {"same": "a", "edited": "b"}},
            {"kind": "Secret", "data": {"same": "a", "edited": "c"}, "stringData": {"new": "d"}},
            [("data.edited", "[secret]", "[secret]"), ("stringData.new", None, "[secret]")],
        ),
    ],
)
def test_changed_fields(old, new, expected):
    assert changed_fields(old, new) == tuple(FieldChange(*field) for field in expected)


def test_long_values_are_cut_to_where_they_differ():
    old, new = values(FieldChange("data", "x" * 500 + "old" + "y" * 500, "x" * 500 + "new" + "y" * 500))

    assert ("xoldy" in old, "xnewy" in new) == (True, True)
    assert max(len(old), len(new)) < 130


def test_the_terminal_view_groups_by_app_and_keeps_text_as_text(capsys):
    edit = FieldChange("data[\x1b[2J]", None, "[bold]a\nb\u202e")

    print_changes(
        by_app(
            [
                ("", Change(Action.RETAIN, "Namespace", "", "dev")),
                ("AppService/dev/web", Change(Action.DELETE, "Service", "other", "web")),
                ("AppService/dev/web", Change(Action.CHANGE, "ConfigMap", "dev", "web", (edit,))),
            ]
        )
    )

    assert capsys.readouterr().out.splitlines() == [
        "AppService/dev/web",
        "  ~ change  ConfigMap/web",
        r'      data[\x1b[2J]: (none) → "[bold]a\nb\u202e"',
        "  - delete  Service/other/web",
        "",
        "Other resources",
        "  = retain  Namespace/dev",
        "",
        "1 to change, 1 to delete, 1 to retain.",
    ]
