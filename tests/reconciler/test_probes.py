import socket

import pytest
import urllib3

from upkeep.reconciler.daemon.probes import serve


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="this kernel has no IPv6")
@pytest.mark.parametrize("host", ["127.0.0.1", "[::1]"])
def test_in_a_pod_the_probes_answer_on_both_families(host):
    with serve(0, {"/healthz": list}, in_pod=True) as address:
        assert urllib3.request("GET", f"http://{host}:{address.rpartition(':')[2]}/healthz").status == 200
