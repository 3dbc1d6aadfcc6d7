import pytest

from tests.preview.repositories import commit, git
from upkeep.preview.pairing import paired_steps
from upkeep.preview.revisions import GitError, base_revision
from upkeep.preview.steps import read_steps


@pytest.fixture
def origin(tmp_path, monkeypatch):
    """A repository that is on the branch `change`, which left `main` before that one's last commit."""
    monkeypatch.delenv("GITHUB_BASE_REF", raising=False)
    folder = tmp_path / "origin"
    folder.mkdir()
    (folder / "game.yaml").write_text("at the fork")
    commit(folder)
    git(folder, "branch", "change")
    (folder / "game.yaml").write_text("later on main")
    commit(folder)
    git(folder, "switch", "change")
    (folder / "game.yaml").unlink()
    commit(folder)
    return folder


def test_a_fresh_clone_is_compared_with_where_it_left_the_default_branch(origin, tmp_path):
    git(tmp_path, "clone", origin, "clone")

    base = base_revision(tmp_path / "clone", None)
    base.copy_to(tmp_path / "copy")

    assert base.name == "origin/main"
    assert (tmp_path / "copy" / "game.yaml").read_text() == "at the fork"
    assert git(tmp_path / "clone", "status", "--porcelain") == ""


def test_a_clone_of_one_branch_is_not_compared_with_itself(origin, tmp_path):
    git(tmp_path, "clone", "--depth=1", "--branch=change", origin.as_uri(), "clone")

    with pytest.raises(GitError, match="no branch but change"):
        base_revision(tmp_path / "clone", None)


@pytest.mark.parametrize("name", ["mian", "--all"])
def test_an_unknown_revision_is_an_error(origin, name):
    with pytest.raises(GitError, match=f"no revision {name}"):
        base_revision(origin, name)


def claim(storage_class):
    type_ = "kubernetes:core/v1:PersistentVolumeClaim"
    urn = f"urn:pulumi:dev::apps::{type_}::data"
    metadata = {"name": "data", "namespace": "shop"}
    inputs = {"kind": "PersistentVolumeClaim", "metadata": metadata, "spec": {"storageClassName": storage_class}}
    return {"op": "create", "urn": urn, "newState": {"urn": urn, "type": type_, "custom": True, "inputs": inputs}}


@pytest.mark.parametrize(
    ("after", "actions"), [([claim("slow")], []), ([claim("fast")], ["replace"]), ([], ["delete"])]
)
def test_volumes_are_guarded_between_two_revisions(after, actions):
    plan = read_steps(list(paired_steps([claim("slow")], after)))

    assert [loss.action for loss in plan.losses] == actions
