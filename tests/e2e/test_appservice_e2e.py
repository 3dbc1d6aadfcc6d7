from tests.support.samples import APP
from tests.support.waiting import until


def test_http_reaches_an_app_through_traefik_by_host_name(cluster, node, traefik):
    image = node.image("web", files={"/www/index.html": "hello"}, cmd=["httpd", "-f", "-p", "8080", "-h", "/www"])
    spec = {
        "image": image,
        "size": 1,
        "hostname": "web.example.test",
        "ports": [{"port": 80, "targetPort": 8080}],
        "readinessProbe": {"httpGet": {"port": 8080}, "periodSeconds": 1},
    }

    cluster.create(APP, "web", spec=spec)

    assert cluster.ready(APP, "web")["status"]["url"] == "http://web.example.test"
    until(lambda: traefik.request("web.example.test").data == b"hello")
    assert traefik.request("other.example.test").status == 404
