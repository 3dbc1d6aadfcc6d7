"""DolphinScheduler's five images in Apache's layout, and the ZooKeeper and PostgreSQL that they need."""

import io
import sysconfig
import tarfile
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.e2e.dolphinscheduler import release
from tests.e2e.node.images import import_layered
from tests.e2e.node.root_fs import write_layer

HOME = "/opt/dolphinscheduler"
ZOOKEEPER = "localhost/zookeeper:1"

_JAVA = "/opt/java/openjdk"
_POOL = "/opt/jars"
_LIBRARIES = Path("/lib", sysconfig.get_config_var("MULTIARCH"))
_PATH = f"PATH={_JAVA}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_ENV = [_PATH, f"JAVA_HOME={_JAVA}", "DOCKER=true", "TZ=Asia/Shanghai", f"DOLPHINSCHEDULER_HOME={HOME}"]
# Where busybox differs from Ubuntu's programs in ways that a script would notice.
_PROGRAMS = ("bash", "dash", "curl", "getent", "grep", "sed", "pgrep", "pkill", "ps", "sleep", "tail", "timeout")
# The last is for the library with which masters and workers measure their load.
_FOR_JAVA = ("libdl.so.2", "libgcc_s.so.1", "libm.so.6", "libpthread.so.0", "librt.so.1", "libudev.so.1")
_MAIN = {
    "api": "api.ApiApplicationServer",
    "master": "server.master.MasterServer",
    "worker": "server.worker.WorkerServer",
    "alert-server": "alert.AlertServer",
}

# No jar has the scripts. These keep what matters to a pod: above all, the shell stays, and passes no signal on.
_SETTINGS = """\
: "${DATABASE:=postgresql}" "${REGISTRY_TYPE:=zookeeper}" "${REGISTRY_ZOOKEEPER_CONNECT_STRING:=localhost:2181}"
: "${SPRING_CACHE_TYPE:=none}" "${SPRING_JACKSON_TIME_ZONE:=UTC}"
SPRING_PROFILES_ACTIVE=$DATABASE
export DATABASE REGISTRY_TYPE REGISTRY_ZOOKEEPER_CONNECT_STRING ${!SPRING_@}
"""
_START = """#!/bin/bash
home=$DOLPHINSCHEDULER_HOME
. "$home/conf/dolphinscheduler_env.sh"
{first}
"$JAVA_HOME/bin/java" ${{JAVA_OPTS:--Xmx1g}} -XX:-UseContainerSupport -cp "$home/conf:$home/libs/*" \\
  org.apache.dolphinscheduler.{main}
"""
_WORKER_FIRST = 'chmod -R 700 "$home/conf"; export DOLPHINSCHEDULER_WORK_HOME=$home'
_UPGRADE = """#!/bin/bash
tools=$DOLPHINSCHEDULER_HOME/tools
"$JAVA_HOME/bin/java" ${JAVA_OPTS:--Xmx1g} -cp "$tools/conf:$tools/libs/*:$tools/sql" \\
  "-Dspring.profiles.active=upgrade,$DATABASE" org.apache.dolphinscheduler.tools.datasource.UpgradeDolphinScheduler
"""
_SUDO = {
    "/etc/sudoers": "root ALL=(ALL:ALL) ALL\n",
    "/etc/pam.d/sudo": "".join(f"{step} required pam_permit.so\n" for step in ("auth", "account", "session")),
}
_ZOOKEEPER = """#!/bin/sh
exec java -Xmx96m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dzookeeper.admin.enableServer=false \\
  -Dzookeeper.4lw.commands.whitelist=ruok,srvr -cp '/zookeeper:/zookeeper/libs/*' \\
  org.apache.zookeeper.server.ZooKeeperServerMain 2181 /data 2000
"""
_ZOOKEEPER_LOG = """<configuration>
<appender name="out" class="ch.qos.logback.core.ConsoleAppender"><encoder><pattern>%m%n</pattern></encoder></appender>
<root level="WARN"><appender-ref ref="out"/></root>
</configuration>
"""
_POSTGRES = """#!/bin/sh -e
export PGDATA="${PGDATA:-/var/lib/postgresql/data}"
mkdir -p "$PGDATA" /run/postgresql && chown nobody "$PGDATA" /run/postgresql
as_nobody() { su -p -s /bin/sh nobody -c "$1"; }
if [ ! -e "$PGDATA/PG_VERSION" ]; then
  echo "$POSTGRES_PASSWORD" >/tmp/password
  as_nobody "@bin/initdb --no-sync --no-locale -E UTF8 -U $POSTGRES_USER --pwfile /tmp/password"
  echo "CREATE DATABASE ${POSTGRES_DB:-$POSTGRES_USER}" | as_nobody "@bin/postgres --single postgres"
  echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
fi
exec su -p -s /bin/sh nobody -c "exec @bin/postgres -h '*' -c jit=off -c fsync=off"
"""


def repository(part):
    return f"localhost/dolphinscheduler-{part}"


def build():
    """The images share Java and one pool of jars, to which each one's `libs/` links."""
    jars = release.jars()
    libs = {part: list((jars / part).glob("*.jar")) for part in release.PARTS}
    for part in release.SCHEDULING:
        libs[part] += (jars / "single").glob("*-scheduler-*.jar")
    pool = {f"{_POOL}/{jar.name}": jar for part in libs.values() for jar in part}
    java = {_JAVA: release.java_home() / "jre", "/bin/bash": _Link("/usr/bin/bash"), "/bin/sh": _Link("/usr/bin/dash")}

    with TemporaryDirectory() as name:
        scratch = Path(name)
        system = [*(f"/usr/bin/{program}" for program in _PROGRAMS), *(_LIBRARIES / file for file in _FOR_JAVA)]
        write_layer(scratch / "system", programs=system, trees=[], files={})
        tenants = ["/usr/bin/sudo", "/usr/sbin/useradd", _LIBRARIES / "security/pam_permit.so"]
        write_layer(scratch / "sudo", programs=tenants, trees=["/usr/libexec/sudo"], files=_SUDO)
        shared = [scratch / "system", _layer(scratch / "java", java | pool)]

        images = {}
        for part in release.PARTS:
            own = _tools(jars, libs[part]) if part == "tools" else _server(jars, libs[part], part)
            start = {"Entrypoint": ["/bin/bash"]} if part == "tools" else {"Cmd": ["/bin/bash", "./bin/start.sh"]}
            # The layer with sudo has busybox's shell again.
            top = _layer(scratch / part, own | {"/bin/sh": java["/bin/sh"]})
            layers = [*shared, *([scratch / "sudo"] if part == "worker" else []), top]
            images[f"{repository(part)}:{release.VERSION}"] = ({"Env": _ENV, "WorkingDir": HOME} | start, layers)

        # The client's jar holds the server too.
        zookeeper = _links("/zookeeper", libs["api"]) | {"/start": _ZOOKEEPER, "/zookeeper/logback.xml": _ZOOKEEPER_LOG}
        images[ZOOKEEPER] = ({"Env": [_PATH], "Cmd": ["/start"]}, [*shared, _layer(scratch / "zookeeper", zookeeper)])
        import_layered(images)


def postgres(node):
    """It reads the official image's variables for the user, the password and the database."""
    home = max(Path("/usr/lib/postgresql").iterdir())
    clients = ("psql", "pg_isready")
    programs = [home / "bin" / name for name in ("initdb", "postgres", *clients)]
    modules = [home / "lib" / name for name in ("plpgsql.so", "dict_snowball.so")]
    files = {f"/usr/bin/{name}": f'#!/bin/sh\nexec {home}/bin/{name} "$@"\n' for name in clients}
    return node.image(
        "scheduler-postgres",
        programs=[*programs, *modules],
        trees=[f"/usr/share/postgresql/{home.name}", "/usr/share/zoneinfo"],
        files=files | {"/start": _POSTGRES.replace("@bin", f"{home}/bin")},
        entrypoint=["/start"],
    )


def _server(jars, libs, part):
    start = _START.format(first=_WORKER_FIRST if part == "worker" else "", main=_MAIN[part])
    scripts = {f"{HOME}/bin/start.sh": start, f"{HOME}/conf/dolphinscheduler_env.sh": _SETTINGS}
    return _links(HOME, libs) | _conf(HOME, jars, part) | scripts


def _tools(jars, libs):
    home = f"{HOME}/tools"
    sql = _from_sources(jars, "dao", f"{home}/sql", lambda name: name.startswith("sql/"))
    return _links(home, libs) | _conf(home, jars, "tools") | sql | {f"{home}/bin/upgrade-schema.sh": _UPGRADE}


def _conf(home, jars, part):
    own = _from_sources(jars, part, f"{home}/conf", lambda name: "/" not in name and name.endswith((".yaml", ".xml")))
    return own | _from_sources(jars, "common", f"{home}/conf", lambda name: name == "common.properties")


def _from_sources(jars, module, folder, wanted):
    with zipfile.ZipFile(jars / f"single/dolphinscheduler-{module}-{release.VERSION}-sources.jar") as jar:
        return {f"{folder}/{name}": jar.read(name) for name in jar.namelist() if wanted(name) and name[-1] != "/"}


def _links(home, libs):
    return {f"{home}/libs/{jar.name}": _Link(f"{_POOL}/{jar.name}") for jar in libs}


class _Link(str):
    """The target of a symbolic link."""


def _layer(path, entries):
    """Each entry is a link, a file or folder of this machine, or a file's content."""
    with tarfile.open(path, "w") as layer:
        for name, source in sorted(entries.items()):
            header = tarfile.TarInfo(name.lstrip("/"))
            if isinstance(source, Path):
                layer.add(source, header.name)
            elif isinstance(source, _Link):
                header.type, header.linkname = tarfile.SYMTYPE, source
                layer.addfile(header)
            else:
                data = source.encode() if isinstance(source, str) else source
                header.size, header.mode = len(data), 0o755 if data.startswith(b"#!") else 0o644
                layer.addfile(header, io.BytesIO(data))
    return path
