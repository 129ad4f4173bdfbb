"""`python -m ldrlab` is the `ldrlab` command."""

from ldrlab.cli import main

if __name__ == "__main__":
    main()
