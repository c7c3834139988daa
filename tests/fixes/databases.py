"""Real PostgreSQL and MySQL servers from conda-forge, which listen only on sockets in a folder of their own."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

SERVERS = ("postgresql=17", "mysql-server=8.0")
"""The package mysql cannot sign in to a later MySQL."""


@contextmanager
def running_databases():
    """Gives the folder of the sockets."""
    with tempfile.TemporaryDirectory() as name:
        # PostgreSQL refuses to run as root.
        (folder := Path(name)).chmod(0o777)
        user = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run(
            ["micromamba", "create", "-qy", "--prefix", folder / "env", *channel, *SERVERS], check=True
        )
        tools = folder / "env/bin"
        mysqld = [
            tools / "mysqld",
            "--no-defaults",
            f"--datadir={folder}/mysql",
            "--console",
            "--default-authentication-plugin=mysql_native_password",
        ]
        subprocess.run(
            [tools / "initdb", "--no-sync", "-U", "postgres", "--locale=C", folder / "pg"], check=True, **user
        )
        subprocess.run([*mysqld, "--initialize-insecure"], check=True, **user)
        postgres = [tools / "postgres", "-D", folder / "pg", "-k", folder, "-c", "listen_addresses="]
        mysql = [*mysqld, f"--socket={folder}/mysql.sock", "--skip-networking", "--mysqlx=OFF"]
        with (
            _server(postgres, "ready to accept connections", user),
            _server(mysql, "ready for connections", user),
        ):
            yield folder


@contextmanager
def _server(command, ready, user):
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **user) as server:
        try:
            assert any(ready in line for line in server.stderr), f"{command[0]} did not start"
            yield
        finally:
            server.terminate()
            server.communicate()
