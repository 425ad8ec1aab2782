from dsh_tui.cli.main import main

raise SystemExit(main())
