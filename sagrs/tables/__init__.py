"""Tables as people save them: the one reader and the one writer."""

from sagrs.tables.reading import read_table
from sagrs.tables.table import Table
from sagrs.tables.writing import csv_bytes, format_table, write_table

__all__ = ["Table", "csv_bytes", "format_table", "read_table", "write_table"]
