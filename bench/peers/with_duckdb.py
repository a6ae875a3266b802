"""The jobs in DuckDB."""

import os

import duckdb

ACTIONS = ", ".join(
    f"list_filter(actions, lambda a: a.type = '{name}')[1].count as actions_{name}"
    for name in ("page_view", "click", "scroll", "search")
)

READINGS = ("time", "temperature", "humidity", "pressure", "sky")

# The queries know the lengths of lists and the keys to pivot, which unnest has to find out.
QUERIES = {
    "": "from src",
    "keep": 'select * replace (to_json(device) as device, to_json("user") as "user") from src',
    "drop": 'select * exclude ("user", device) from src',
    "select": "select billing.status, survey.amount, audit.owner from src",
    "hoist": "select * exclude (device), device.* from src",
    "index": """
        select * exclude (tags, point), tags[1] t0, tags[2] t1, tags[3] t2, tags[4] t3, point[1] lon, point[2] lat
        from src""",
    "join": "select * replace (array_to_string(tags, '|') as tags) from src",
    "pivot": f"select * exclude (actions), {ACTIONS} from src",
    "where": "from src where event = 'click'",
    "add": "select *, 'nightly' as batch from src",
    "records": "select unnest(data) as record, source from src",
    "zip": f"select station, elevation, {', '.join(f'unnest(hourly.{c}) as hourly_{c}' for c in READINGS)} from src",
    "zip columns": f"select {', '.join(f'unnest({c}) as {c}' for c in READINGS)} from src",
    "explode": """
        select * exclude (item), item.sku, item.name, item.quantity, item.price,
               unnest(if(len(item.discounts) > 0, item.discounts, [null])) as discount
        from (select * exclude (items), unnest(if(len(items) > 0, items, [null])) as item from src)""",
}

OPTIONS = {
    "parquet": "format parquet",
    "csv": "format csv",
    "tsv": "format csv, delimiter '\t'",
    "csv.gz": "format csv, compression gzip",
    "ndjson": "format json",
    "json": "format json, array true",
}


def quote(name):
    return '"' + name.replace('"', '""') + '"'


def literal(text):
    return "'" + text.replace("'", "''") + "'"


def reader(con, job):
    path = literal(job.input + "/*" if os.path.isdir(job.input) else job.input)
    if job.input.endswith(".parquet"):
        return f"read_parquet({path})"
    if job.input.endswith((".csv", ".tsv")):
        return f"read_csv({path}, sample_size={job.sample or -1})"
    limit = f"maximum_object_size={max(job.largest, 16 << 20)}"
    found = con.sql(
        f"from read_json({path}, {limit}, sample_size={job.sample or -1}, "
        "map_inference_threshold=-1, field_appearance_threshold=0)"
    )
    # With the types pinned, no later statement infers them again.
    pinned = ", ".join(
        f"{literal(name)}: {literal(str(kind))}" for name, kind in zip(found.columns, found.types, strict=True)
    )
    return f"read_json({path}, {limit}, columns={{{pinned}}})"


def parsed(con, job):
    """Returns the query that opens each text column whose sample holds only JSON objects."""
    con.execute("create table head as from src" + (f" limit {job.sample}" if job.sample else ""))
    head, columns = con.table("head"), []
    for name, kind in zip(map(quote, head.columns), head.types, strict=True):
        if kind.id == "varchar" and head.aggregate(f"bool_and({name} like '{{%' and json_valid({name}))").fetchone()[0]:
            structure = head.aggregate(f"json_group_structure({name}::json)").fetchone()[0]
            name = f"from_json({name}, {literal(structure)}) as {name}"
        columns.append(name)
    return f"select {', '.join(columns)} from src"


def flat(con, query):
    def members(value, name, kind):
        if kind.id == "struct":
            for key, child in kind.children:
                yield from members(f"{value}.{quote(key)}", f"{name}_{key}", child)
        else:
            yield f"{value} as {quote(name)}"

    rows = con.sql(query)
    columns = (c for name, kind in zip(rows.columns, rows.types, strict=True) for c in members(quote(name), name, kind))
    return f"select {', '.join(columns)} from ({query})"


def child_tables(con):
    # The input is parsed once, and rowid numbers the rows on all cores.
    con.execute("""
        create table orders as from src;
        create table items as select rowid + 1 as _parent_id, generate_subscripts(items, 1) - 1 as _index,
                                     unnest(items, max_depth := 2) from orders""")
    return {
        "orders": "select rowid + 1 as _id, * exclude (items) from orders",
        "items": "select rowid + 1 as _id, * exclude (discounts) from items",
        "discounts": """select row_number() over () as _id, * from (
            select rowid + 1 as _parent_id, _parent_id as _root_id, generate_subscripts(discounts, 1) - 1 as _index,
                   unnest(discounts, max_depth := 2) from items)""",
    }


def run(job):
    con = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": job.output + ".tmp"})
    con.execute("set enable_progress_bar = false")
    con.execute(f"create view src as from {reader(con, job)}")

    def copy(query, path, options):
        con.execute(f"copy ({flat(con, query)}) to {literal(path)} ({options})")

    if job.rule == "split":
        return copy("from src", job.output, "format parquet, partition_by (event), write_partition_columns")
    if job.rule == "days":
        return copy("select *, createdAt::date as day from src", job.output, "format parquet, partition_by (day)")
    if job.rule == "child":
        tables = child_tables(con)
    elif job.rule == "parse" or job.input.endswith((".csv", ".tsv")):
        tables = {"data": parsed(con, job)}
    else:
        tables = {"data": QUERIES[job.rule]}

    if job.to == "table":
        con.execute(f"create table shown as {flat(con, tables['data'])}")
        con.table("shown").show()
    elif job.to == "dir":
        os.mkdir(job.output)
        for name, query in tables.items():
            copy(query, f"{job.output}/{name}.parquet", OPTIONS["parquet"])
    else:
        copy(tables["data"], job.output, OPTIONS[job.to])
