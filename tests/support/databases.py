"""Run SQL in the four databases. The servers listen on a socket in a folder of their own, and on no port."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import duckdb
import pandas as pd
import psycopg
import pymysql
import pytest
from public import require

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection
        if dialect == "mysql":  # Its usual collation takes no notice of case or accents.
            self.run("ALTER DATABASE test CHARACTER SET utf8mb4")

    def _quoted(self, name):
        mark = "`" if self.dialect == "mysql" else '"'
        return mark + name.replace(mark, 2 * mark) + mark

    def run(self, sql, rows=None):
        cursor = self.connection.cursor()
        cursor.execute(sql) if rows is None else cursor.executemany(sql, rows)
        if rows is None and cursor.description:
            return pd.DataFrame(list(cursor.fetchall()), columns=[column[0] for column in cursor.description])
        return None

    def predict(self, sql, frame, table="data", types=None):
        """The query's result over these rows, in their order."""
        frame, name = frame.assign(row_id=range(len(frame))), self._quoted(table)
        kinds = {"f": "DOUBLE PRECISION", "i": "INTEGER", "b": "BOOLEAN"}
        types = {key: kinds.get(dtype.kind, "TEXT") for key, dtype in frame.dtypes.items()} | (types or {})
        self.run(f"DROP TABLE IF EXISTS {name}")
        self.run(
            f"CREATE TABLE {name} ({', '.join(f'{self._quoted(key)} {kind}' for key, kind in types.items())})"
        )
        marks = ", ".join(["?" if self.dialect in ("sqlite", "duckdb") else "%s"] * len(types))
        self.run(
            f"INSERT INTO {name} VALUES ({marks})",
            frame.astype(object).where(frame.notna(), None).values.tolist(),
        )
        result = self.run(sql).sort_values("row_id", ignore_index=True)
        assert result["row_id"].tolist() == frame["row_id"].tolist()
        return result


def _program(name, *folders):
    found = shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, folders)))
    require(found, f"{name} is not installed.")
    return found


@contextmanager
def _serving(prepare, serve, connect, user):
    """Each of the three takes the server's folder. As root, the server runs as its own `user`."""
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if IS_ROOT:
            shutil.chown(folder, user)
            options["user"] = user
        subprocess.run(prepare(folder), check=True, **options)
        with subprocess.Popen(serve(folder), **options) as server:
            try:
                connection = None
                while connection is None:
                    assert server.poll() is None, "The server ended."
                    time.sleep(0.1)
                    with suppress(psycopg.OperationalError, pymysql.OperationalError):
                        connection = connect(folder)
                with closing(connection):
                    yield connection
            finally:
                server.terminate()


def _postgres():
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    initdb, postgres = _program("initdb", *folders), _program("postgres", *folders)
    return _serving(
        lambda folder: [initdb, "-D", "data", "-U", "tester", "-E", "UTF8", "--no-locale", "--no-sync"],
        lambda folder: [postgres, "-D", "data", "-k", folder, "-h", "", "-F"],
        lambda folder: psycopg.connect(host=folder, user="tester", dbname="postgres", autocommit=True),
        "postgres",
    )


def _mariadb():
    install, server = _program("mariadb-install-db"), _program("mariadbd", "/usr/sbin")
    private = ["--skip-networking", "--skip-grant-tables", "--character-set-server=utf8mb4"]
    return _serving(
        lambda folder: [install, "--no-defaults", f"--datadir={folder}/data"],
        lambda folder: [
            server,
            "--no-defaults",
            f"--datadir={folder}/data",
            f"--socket={folder}/socket",
            *private,
        ],
        lambda folder: pymysql.connect(unix_socket=f"{folder}/socket", database="test", autocommit=True),
        "mysql",
    )


def _mysql():
    """MySQL itself, which refuses some of what MariaDB accepts. Debian has no package of it."""
    if not (server := os.environ.get("GAINLY_TESTS_MYSQLD")):
        pytest.skip("GAINLY_TESTS_MYSQLD does not name MySQL's mysqld.")

    def connect(folder):
        connection = pymysql.connect(unix_socket=f"{folder}/socket", user="root", autocommit=True)
        connection.query("CREATE DATABASE test")
        connection.select_db("test")
        return connection

    private = ["--skip-networking", "--mysqlx=OFF", "--skip-log-bin", "--innodb-flush-log-at-trx-commit=0"]
    return _serving(
        lambda folder: [server, "--no-defaults", f"--datadir={folder}/data", "--initialize-insecure"],
        lambda folder: [
            server,
            "--no-defaults",
            f"--datadir={folder}/data",
            f"--socket={folder}/socket",
            *private,
        ],
        connect,
        "mysql",
    )


OPENERS = {
    "sqlite": lambda: closing(sqlite3.connect(":memory:")),
    "duckdb": duckdb.connect,
    "postgres": _postgres,
    "mysql": _mariadb,
    "mysql itself": _mysql,
}
