import json

import pytest

from upkeep.kube.connection import NoClusterError, connect
from upkeep.kube.types import NAMESPACE, Ref


@pytest.mark.parametrize(("rewritten", "sent"), [("second\n", "second"), ("", "first"), (None, "first")])
def test_a_token_file_is_read_again_for_each_request(upstream, tmp_path, rewritten, sent):
    token, kubeconfig = tmp_path / "token", tmp_path / "config"
    settings = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": upstream.url}}],
        "users": [{"name": "u", "user": {"tokenFile": "token"}}],
    }
    kubeconfig.write_text(json.dumps(settings))
    token.write_text("first")
    client = connect(None, tmp_path / "pinned", str(kubeconfig))

    token.unlink()
    if rewritten is not None:
        token.write_text(rewritten)
    client.get(Ref(NAMESPACE, "", "any"))

    assert upstream.requests[-1].headers["Authorization"] == f"Bearer {sent}"


@pytest.mark.parametrize(("context", "kubeconfig"), [("prod", None), (None, "absent")])
def test_a_pods_account_does_not_stand_in_for_a_named_context_or_file(tmp_path, monkeypatch, context, kubeconfig):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")

    with pytest.raises(NoClusterError, match="name no kubeconfig and no context"):
        connect(context, tmp_path / "pinned", kubeconfig)
