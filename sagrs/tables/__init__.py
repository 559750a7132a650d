"""Tables as people save them: the one reader and the one writer.

`reading` turns a file into a `Table`, and `writing` rows into a file; `workbooks` does the .xlsx
side of both. `cells` and `dates` say what a cell's text means.
"""

from sagrs.tables.reading import read_table
from sagrs.tables.table import Table
from sagrs.tables.writing import check_table_name, csv_bytes, format_table, write_table

__all__ = ["Table", "check_table_name", "csv_bytes", "format_table", "read_table", "write_table"]
