"""The container of each file browser that a game can have."""

from collections.abc import Iterator

from upkeep.components import k8s
from upkeep.components.apps.gameserver import volume
from upkeep.components.apps.gameserver.spec import Browser
from upkeep.components.apps.gameserver.volume import Game
from upkeep.components.workloads.pods import Container, confinement
from upkeep.kube.types import Json

PORT = 8080
FILE_BROWSER_IMAGE = "filebrowser/filebrowser:v2.63.23"

# The database is made anew at each start, so the Secret alone decides who gets in. Its one user is no
# administrator, and so can neither turn the login off nor hand out public links.
_START_FILE_BROWSER = f"""\
set -eu
rm -f "$FB_DATABASE"
filebrowser config init --auth.method=json --root=/srv >/dev/null
filebrowser users add --perm.admin=false --perm.execute=false --perm.share=false --lockPassword \\
  -- admin "$PASSWORD" >/dev/null
unset PASSWORD
exec filebrowser --address= --port={PORT} --root=/srv --disableExec
"""
# Called as a function, so that the password is in no process's arguments. A config file would parse parts of it.
# `expand_cvars` would take a ${NAME} in the password for a variable, and log the password if there is none.
_START_COPYPARTY = """\
import os, sys
import copyparty.__main__ as copyparty
copyparty.expand_cvars = list
password = os.environ.pop("PASSWORD").strip()
if len(password) < 12:
    sys.exit("the password in browser.password_secret must have 12 characters or more")
copyparty.main(["copyparty", *sys.argv[1:], "-a", "admin:" + password])
"""
_COPYPARTY_FLAGS = (
    f"-p={PORT}",
    "--http-only",
    "--no-crt",
    "--usernames",
    # Read, write, move, delete and see dot files. A page among the game's files is shown as text.
    "-v=/srv::rwmd.,admin:c,nohtml",
    "--xvol",
    "--hist=/state/history",
    "--no-thumb",
    "--no-robots",
    "--no-ansi",
    "--log-badpwd=0",
    # A ban is for the address that the nearest proxy saw. Pods' addresses, and so the proxy's, may be in any range.
    "--rproxy=-1",
    "--xff-src=any",
    "--xf-proto-fb=http",
)


def container(app: Game) -> Container:
    browser = app.spec.browser
    password = {"name": "PASSWORD", "valueFrom": {"secretKeyRef": browser.password_secret}}
    shared: Json = {
        "ports": [PORT],
        "resources": {"requests": {"cpu": "10m", "memory": "32Mi"}},
        "security_context": confinement() | {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        # Puts the error about a weak password into the status.
        "termination_message_policy": "FallbackToLogsOnError",
    }
    if browser.program == "copyparty":
        return k8s.container(
            "browser",
            app.settings.tools_image,
            image_pull_policy="IfNotPresent",
            command=["python", "-I", "-u", "-c", _START_COPYPARTY],
            args=list(_COPYPARTY_FLAGS),
            env=[*({"name": name, "value": "/state"} for name in ("TMPDIR", "XDG_CONFIG_HOME")), password],
            readiness_probe={"tcpSocket": {"port": PORT}, "periodSeconds": 5},
            mounts={"/srv": volume.pod_volume(app), "/state": k8s.volume("state", empty_dir={})},
            **shared,
        )
    return k8s.container(
        "browser",
        browser.image or FILE_BROWSER_IMAGE,
        command=["sh", "-c", _START_FILE_BROWSER],
        env=[{"name": "FB_DATABASE", "value": "/database/filebrowser.db"}, password],
        readiness_probe={"httpGet": {"path": "/health", "port": PORT}, "periodSeconds": 5},
        mounts={"/srv": volume.pod_volume(app), "/database": k8s.volume("database", empty_dir={})},
        **shared,
    )


def warnings(browser: Browser) -> Iterator[str]:
    if browser.is_on and browser.program != "copyparty":
        switch = "set spec.browser.program to copyparty" + (" and remove spec.browser.image" if browser.image else "")
        yield f"File Browser is archived and gets no security fixes; {switch}, which keeps the login and the files"
