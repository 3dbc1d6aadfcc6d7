from tests.reconciler.state.canary import exposed


def test_no_inline_secret_shows_anywhere_but_in_its_secret(cluster, daemon):
    assert exposed(cluster, daemon) == {}
