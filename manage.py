#!/usr/bin/env python
from semface_site.cli import main

if __name__ == "__main__":
    main()
