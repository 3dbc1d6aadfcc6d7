"""The shop's three images, from this machine's nginx, PostgreSQL and Python."""

from pathlib import Path

from tests.support.samples import CHECKOUT

SHOP = CHECKOUT / "examples/shop"

_NGINX = """
daemon off; pid /tmp/pid; error_log stderr; events {}
http {
  access_log off;
  client_body_temp_path /tmp/1; proxy_temp_path /tmp/2; fastcgi_temp_path /tmp/3;
  uwsgi_temp_path /tmp/4; scgi_temp_path /tmp/5;
  include /etc/nginx/conf.d/*.conf;
}
"""
_POSTGRES = """#!/bin/sh -e
mkdir -p "$PGDATA" && chown nobody "$PGDATA"
if [ ! -e "$PGDATA/PG_VERSION" ]; then
  echo "$POSTGRES_PASSWORD" >/tmp/password
  su -s /bin/sh nobody -c "{bin}/initdb --no-sync --no-locale -E UTF8 -U postgres -A md5 --pwfile /tmp/password"
  echo "host all all all md5" >>"$PGDATA/pg_hba.conf"
fi
# As in the official image, a stop is PostgreSQL's fast shutdown. It comes late, as from a server with much to write.
trap 'sleep 2; kill -INT "$(head -n 1 "$PGDATA/postmaster.pid")"; wait; exit' TERM
su -s /bin/sh nobody -c "exec {bin}/postgres -h '*' -k /tmp -c jit=off -c fsync=off" &
wait $!
"""


def nginx(node):
    """It has neither a shell nor `sleep`."""
    files = {
        "/etc/nginx/nginx.conf": _NGINX,
        "/etc/nginx/conf.d/default.conf": "server { listen 8080; root /usr/share/nginx/html; }",
        "/bin/busybox": "",
    }
    return node.image("nginx", programs=["/usr/sbin/nginx"], files=files, entrypoint=["/usr/sbin/nginx"], user=65534)


def postgres(node):
    home = max(Path("/usr/lib/postgresql").iterdir())
    modules = [home / "lib" / name for name in ("plpgsql.so", "dict_snowball.so")]
    return node.image(
        "postgres",
        programs=[home / "bin/initdb", home / "bin/postgres", *modules],
        trees=[f"/usr/share/postgresql/{home.name}", "/usr/share/zoneinfo"],
        files={"/start": _POSTGRES.format(bin=home / "bin")},
        entrypoint=["/start"],
    )


def api(node):
    python = Path("/usr/bin/python3")
    return node.image(
        "shop-api",
        programs=[python],
        trees=[f"/usr/lib/{python.resolve().name}", "/usr/lib/python3/dist-packages/psycopg2"],
        files={"/usr/local/bin/shop": (SHOP / "api/shop.py").read_text()},
        cmd=["shop", "serve"],
        user=65534,
    )
