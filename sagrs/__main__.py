"""`python -m sagrs` is the same as `sagrs`."""

from sagrs.cli.main import main

if __name__ == "__main__":
    main(prog_name="sagrs")
