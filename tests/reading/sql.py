"""Runs the given statements in DuckDB, and prints the rows of each that has any as JSON."""

import json
import sys

import duckdb

database = duckdb.connect(config={"autoinstall_known_extensions": False})
tables = []
for statement in database.extract_statements(sys.argv[1]):
    rows = database.execute(statement).fetchall()
    if statement.type == duckdb.StatementType.SELECT:
        tables.append(rows)
json.dump(tables, sys.stdout)
