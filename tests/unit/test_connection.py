import json

import pytest

from upkeep.components.api import NAMESPACE
from upkeep.components.child import Ref
from upkeep.kube.connection import connect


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
