from ledgerlib.cli import main

raise SystemExit(main())
