"""Clear most of a large journal on integer fingerprints, so that the exact checks read little.

The screen never decides a finding. It picks suspect entries, refs and holdings, and counts what
it cleared. Its state can be kept, which lets an archive go on from last night.
"""
