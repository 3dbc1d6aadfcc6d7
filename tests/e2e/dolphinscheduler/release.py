"""DolphinScheduler's released jars and a Java to run them, fetched once into upkeep's cache."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from upkeep.sandbox.cache import entry_folder, fill_once
from upkeep.sandbox.conda import conda_programs
from upkeep.sandbox.errors import SetupError
from upkeep.sandbox.progress import silent

VERSION = "3.1.1"
PARTS = ("api", "master", "worker", "alert-server", "tools")
SCHEDULING = ("api", "master")

_GROUP = "org.apache.dolphinscheduler"
_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:2.8"


def java_home(say=silent):
    """Java 8, as in Apache's images. Its dependencies are for fonts and windows."""
    return (conda_programs("java", ["openjdk==8.0.472"], say, dependencies=False) / "java").resolve().parents[1]


def jars(say=silent):
    """A folder with each part's class path in `<part>/`, and the jars that no POM leads to in `single/`."""
    projects = {part: _server(part) for part in PARTS} | {"single": _singles()}

    def fill(folder):
        if not shutil.which("mvn"):
            raise SetupError("Maven is missing. On Debian: apt-get install maven")
        say(f"Fetching DolphinScheduler {VERSION} with Maven, which takes some minutes")
        with TemporaryDirectory() as scratch:
            for name, body in projects.items():
                Path(scratch, name).mkdir()
                Path(scratch, name, "pom.xml").write_text(_project(name, body))
            modules = "".join(f"<module>{name}</module>" for name in projects)
            Path(scratch, "pom.xml").write_text(_project("all", f"<modules>{modules}</modules>"))
            command = ["mvn", "--batch-mode", "--quiet", "--threads=6", f"-Dcache={folder}", "validate"]
            env = {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -Dmaven.artifact.threads=12"} | dict(os.environ)
            done = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True)
        if done.returncode:
            raise SetupError(f"Maven could not fetch DolphinScheduler:\n{done.stdout[-3000:]}")

    return fill_once(entry_folder("dolphinscheduler", projects.values()), fill, say)


def _server(part):
    # Neither of these has a POM that resolves. The first comes singly, and the tests need no web pages.
    wanted = [_dependency(_ours(part), without=[_ours("scheduler-quartz", None), _ours("ui", None)])]
    if part in SCHEDULING:
        # Quartz's own, older connection pool would shadow the one that Spring needs.
        starter = _named("org.springframework.boot", "spring-boot-starter-quartz")
        wanted.append(_dependency(starter, without=[_named("com.zaxxer", "HikariCP-java7")]))
    versions = _dependency(f"{_ours('bom')}<type>pom</type><scope>import</scope>")
    return (
        f"<dependencyManagement><dependencies>{versions}</dependencies></dependencyManagement>"
        f"<dependencies>{''.join(wanted)}</dependencies>"
    ) + _copying("copy-dependencies", "<includeScope>runtime</includeScope>")


def _singles():
    # The build leaves settings and SQL out of the binary jars, but not out of the source jars.
    sources = [f"{_ours(name)}<classifier>sources</classifier>" for name in (*PARTS, "dao", "common")]
    wanted = [*sources, _ours("scheduler-api"), _ours("scheduler-quartz")]
    items = "".join(f"<artifactItem>{item}</artifactItem>" for item in wanted)
    return _copying("copy", f"<artifactItems>{items}</artifactItems>")


def _project(name, body):
    head = f"<modelVersion>4.0.0</modelVersion>{_named('dev.upkeep', name, '0')}<packaging>pom</packaging>"
    return f"<project>{head}{body}</project>"


def _copying(goal, settings):
    output = "<outputDirectory>${cache}/${project.artifactId}</outputDirectory>"
    step = f"<phase>validate</phase><goals><goal>{goal}</goal></goals><configuration>{output}{settings}</configuration>"
    plugin = f"{_named(*_PLUGIN.split(':'))}<executions><execution>{step}</execution></executions>"
    return f"<build><plugins><plugin>{plugin}</plugin></plugins></build>"


def _dependency(coordinates, without=()):
    exclusions = "".join(f"<exclusion>{other}</exclusion>" for other in without)
    return f"<dependency>{coordinates}<exclusions>{exclusions}</exclusions></dependency>"


def _ours(name, version=VERSION):
    return _named(_GROUP, f"dolphinscheduler-{name}", version)


def _named(group, artifact, version=None):
    return f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId>" + (
        f"<version>{version}</version>" if version else ""
    )
