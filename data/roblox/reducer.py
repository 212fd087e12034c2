"""The reducer of these records is the sample's, which ships in the wheel."""

from ledgerlib.fold.store import load_stores
from ledgerlib.pages.bundled import SAMPLE

STORES = load_stores(SAMPLE / "replay" / "reducer.py")
