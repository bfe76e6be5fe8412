"""Runs a command with ATLAS_URL, ATLAS_USER and ATLAS_PASSWORD naming a real Atlas.

Unless ATLAS_URL is set already, this starts a server on loopback and stops it afterwards.
"""

import argparse
import base64
import hashlib
import http.client
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
WAR = "org.apache.atlas:atlas-webapp:2.4.0:war"
# A war built for the distribution leaves these out.
STORES = ["com.sleepycat:je:18.3.12", "org.apache.solr:solr-test-framework:8.11.3"]
HOST = "127.0.0.1"
USER = "admin"
START_SECONDS = 900


def fetch(artifact: str, directory: Path) -> bool:
    """Copies one Maven artifact, without its dependencies, into a directory."""
    directory.mkdir(parents=True, exist_ok=True)
    command = ["mvn", "-B", "-q", "dependency:copy", f"-Dartifact={artifact}"]
    return (
        subprocess.run([*command, f"-DoutputDirectory={directory}"], cwd=directory).returncode == 0
    )


def find_war(home: Path) -> Path:
    if named := os.environ.get("ATLAS_WAR"):
        if not zipfile.is_zipfile(named):
            sys.exit(f"ATLAS_WAR is not a war file: {named}")
        return Path(named)
    if not fetch(WAR, home / "war"):
        sys.exit(
            f"Maven could not fetch {WAR}. Set ATLAS_WAR to the war of an Atlas 2.4 "
            "(server/webapp/atlas.war in its distribution), or ATLAS_URL to a running server."
        )
    return next((home / "war").glob("*.war"))


def find_models() -> Path:
    beside = HERE.parents[3] / "shared/data/atlas-models"
    named = Path(os.environ.get("ATLAS_MODELS") or beside).resolve()
    for models in (named, named / "models"):
        if (models / "1000-Hadoop").is_dir():
            return models
    sys.exit(f"No Atlas type models in {named}. Set ATLAS_MODELS to Atlas's models directory.")


def install(home: Path, jdk: Path, password: str) -> str:
    """Lays out a server in `home`, and returns its class path."""
    shutil.copytree(find_models(), home / "models")
    with zipfile.ZipFile(find_war(home)) as war:
        war.extractall(home / "app")
    libraries = home / "app/WEB-INF/lib"
    for artifact in STORES:
        name = artifact.split(":")[1]
        if not any(libraries.glob(f"{name}-[0-9]*.jar")) and not fetch(artifact, libraries):
            sys.exit(f"The war lacks {artifact}, and Maven could not fetch it.")
    tools = next(libraries.glob("atlas-testtools-*.jar"), None)
    if tools is None:
        sys.exit("The war lacks atlas-testtools, which has Solr's settings. Use Atlas 2.4.")
    with zipfile.ZipFile(tools) as jar:
        jar.extractall(home, [name for name in jar.namelist() if name.startswith("solr/")])

    conf = home / "conf"
    conf.mkdir()
    for name in ("atlas-application.properties", "logback.xml"):
        shutil.copy(HERE / name, conf)
    digest = hashlib.sha256(password.encode()).hexdigest()
    (conf / "users-credentials.properties").write_text(f"{USER}=ADMIN::{digest}\n")
    class_path = os.pathsep.join(map(str, [conf, home / "app/WEB-INF/classes", libraries / "*"]))
    javac = [str(jdk / "bin/javac"), "-proc:none", "-cp", class_path, "-d", str(conf)]
    subprocess.run([*javac, str(HERE / "LoopbackAtlas.java")], check=True)
    return class_path


def has_hive_types(port: int, password: str) -> bool:
    """A model that fails to load is only logged, so ACTIVE alone would prove too little."""
    login = base64.b64encode(f"{USER}:{password}".encode()).decode()
    try:
        with closing(http.client.HTTPConnection(HOST, port, timeout=10)) as connection:
            path = "/api/atlas/v2/types/typedef/name/hive_table"
            connection.request("GET", path, headers={"Authorization": f"Basic {login}"})
            return connection.getresponse().status == http.client.OK
    except (OSError, http.client.HTTPException):
        return False


def messages(log: Path) -> str:
    """The end of a log, without the stack frames that would crowd out the cause."""
    lines = log.read_text(errors="replace").splitlines()
    return "\n".join([line[:400] for line in lines if not line.startswith("\t")][-80:])


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def server(jdk: Path) -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory(prefix="combwise-atlas-") as directory:
        home, port = Path(directory), free_port()
        password = os.environ.get("ATLAS_PASSWORD") or secrets.token_hex(12)
        command = [str(jdk / "bin/java"), "-Xmx4g", "-cp", install(home, jdk, password)]
        command += [f"-Datlas.home={home}", f"-Datlas.log.dir={home}"]
        command += [f"-Datlas.{name}={home / name}" for name in ("conf", "data")]
        command += ["LoopbackAtlas", "-app", str(home / "app"), "-port", str(port)]
        log = home / "atlas.log"
        print(f"Starting Atlas, which takes minutes. Its log is {log}", file=sys.stderr)
        with log.open("w") as output:
            atlas = subprocess.Popen(command, cwd=home, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not has_hive_types(port, password):
                if atlas.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"Atlas did not start:\n{messages(log)}")
                time.sleep(1)
            url = f"http://{HOST}:{port}"
            yield {"ATLAS_URL": url, "ATLAS_USER": USER, "ATLAS_PASSWORD": password}
        finally:
            atlas.kill()
            atlas.wait()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", type=Path, required=True, help="a JDK 8: Atlas 2.4 needs it")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if os.environ.get("ATLAS_URL"):
        login = {"ATLAS_USER": USER, "ATLAS_PASSWORD": "admin"}
        return subprocess.run(arguments.command, env=login | dict(os.environ)).returncode
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Terminated"))
    with server(arguments.jdk.resolve()) as variables:
        return subprocess.run(arguments.command, env=os.environ | variables).returncode


if __name__ == "__main__":
    sys.exit(main())
