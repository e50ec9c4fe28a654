"""Writes the Parquet files of fixtures/tables. Needs duckdb and pyarrow."""

from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(__file__).parent.parent / "fixtures/tables"
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)

table = pa.table(
    {
        "mode": ["auto", 'say "a",\nb', None],
        "asset": pa.array(["pump-7", "pump-7", "pump-8"]).dictionary_encode(),
        "time": pa.array([NOON, None, NOON], pa.timestamp("ns", "UTC")),
        "temperature": pa.array([Decimal("81.500"), Decimal("-1.234"), None], pa.decimal128(9, 3)),
        "vibration": pa.array([7.2, float("nan"), None], pa.float32()),
        "running": [True, False, None],
        "motor": [{"current": 12}, None, {"current": None}],
        "alarms": [["high", "trip"], [], None],
        "fault": ["wear", "leak", "wear"],
    }
)
pq.write_table(table, FOLDER / "snappy.parquet", row_group_size=2, store_schema=False)

local = pa.array([NOON, None, NOON], pa.timestamp("us"))
pq.write_table(
    table.set_column(2, "time", local),
    FOLDER / "delta-local-time.parquet",
    compression={"mode": "none", "fault": "zstd", "asset": "gzip", "time": "lz4"},
    data_page_version="2.0",
    use_dictionary=False,
    column_encoding={"mode": "DELTA_BYTE_ARRAY", "fault": "DELTA_LENGTH_BYTE_ARRAY"},
    write_statistics=False,
    store_schema=False,
)

with_interval = duckdb.sql("select interval 1 day as downtime, 7.2 as vibration, 'wear' as fault")
with_interval.write_parquet(str(FOLDER / "interval.parquet"))
