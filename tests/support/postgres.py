"""Debian's PostgreSQL, as a service of a project and as a server that a test starts on its own."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

from qaloop.sandbox.ports import choose_port

INSTALLED = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
BIN = INSTALLED[-1] if INSTALLED else Path(shutil.which("initdb") or "initdb").resolve().parent
AS_OWNER = "setpriv --reuid=postgres --regid=postgres --clear-groups " if os.geteuid() == 0 else ""
"""PostgreSQL does not run as root."""


def make_cluster(folder):
    made = f"install -d -o postgres {folder} && " if AS_OWNER else ""
    return f"{made}{AS_OWNER}{BIN}/initdb -N -A trust -U shop -E UTF8 -D {folder}"


SERVICE = {
    "name": "db",
    "start": f"test -d {{data}}/pg || ({make_cluster('{data}/pg')}); "
    f"{AS_OWNER}{BIN}/postgres -D {{data}}/pg -p {{port}} -k '' -F",
    "ready": f"{BIN}/pg_isready -h 127.0.0.1 -p {{port}}",
    "stop": f"{AS_OWNER}{BIN}/pg_ctl stop -D {{data}}/pg -m fast",
}
SERVICE_URL = "postgresql://shop@127.0.0.1:{port.db}/postgres"


class OwnServer:
    """Stands for the user's development database."""

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="users-pg-"))
        self.folder.chmod(0o755)
        self.port = choose_port(secrets.token_hex(), ())
        self.url = f"postgresql://shop:pass-word@127.0.0.1:{self.port}/postgres"
        self._control = f"{AS_OWNER}{BIN}/pg_ctl -D {self.folder}/pg"
        options = f"-F -p {self.port} -k {self.folder}/pg"
        self._run(
            f"{make_cluster(self.folder / 'pg')} && {self._control} -o '{options}' -l /dev/null -t 300 start"
        )
        return self

    def __exit__(self, *error):
        self._run(f"{self._control} stop -m immediate")
        shutil.rmtree(self.folder)

    def sql(self, query):
        return self._run(f'{BIN}/psql -XAtq -v ON_ERROR_STOP=1 {self.url} -c "$QUERY"', QUERY=query).strip()

    def dump(self):
        lines = self._run(f"{BIN}/pg_dump {self.url}").splitlines()
        return [line for line in lines if not line.startswith("\\")]  # \restrict has a random key.

    def _run(self, command, **env):
        return subprocess.check_output(
            command, shell=True, cwd="/", text=True, env={"PATH": os.defpath, **env}
        )
