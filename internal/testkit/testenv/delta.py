"""Answers SQL over the Delta tables in a folder, as deltalake reads them.

Each line of the input is a folder and some statements, as a JSON list. Each line of
the output is an object with the rows of all statements, or with an error.
"""

import datetime
import json
import pathlib
import sys

import duckdb
from deltalake import DeltaTable


def spell(value):
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    return str(value)


def answer(db, folder, sql):
    for log in pathlib.Path(folder).glob("*/_delta_log"):
        if log.parent.name in sql and any(log.glob("*.json")):
            db.register(log.parent.name, DeltaTable(log.parent).to_pyarrow_table())
    rows = []
    for statement in db.extract_statements(sql):
        result = db.execute(statement).fetch_arrow_table()
        for row in zip(*(column.to_pylist() for column in result.columns), strict=True):
            rows.append([spell(value) for value in row])
    return rows


database = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
for line in sys.stdin:
    try:
        with database.cursor() as cursor:
            reply = {"rows": answer(cursor, *json.loads(line))}
    except Exception as error:
        reply = {"error": repr(error)}
    print(json.dumps(reply), flush=True)
