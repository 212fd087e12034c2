"""One table of a database or a dump, on its way to becoming a part."""

from collections.abc import Sequence

from ledgerlib.core.spool import Spool
from ledgerlib.reading.formats import File, numbered, staging_name
from ledgerlib.reading.parts import Part, Scan


class DumpedTable(Spool):
    """Its rows go to the database as text, and may be left out unless it is `wanted`."""

    def __init__(self, file: File, name: str, header: Sequence[str]) -> None:
        columns = {column: type_ for _, column, type_ in numbered(header)}
        super().__init__(file.db.folder / staging_name(), columns)
        self.file, self.name, self.header = file, name, header
        self.wanted = file.score(header) > 1

    def part(self) -> Part:
        about = {"label": f"{self.file.label} ({self.name})", "table": self.name}
        scan = Scan(self.reader()) if self.wanted else Scan()
        return self.file.part(numbered(self.header), scan=scan, holds_export=True, **about)
